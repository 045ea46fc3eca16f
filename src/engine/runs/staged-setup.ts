import { lstat, readdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { SANDBOX_HOME, SANDBOX_WORKSPACE } from '../../contract/index.js';

/** A kept setup that was unpacked ahead of time, for one later sandbox. Only our own `tar` has run on it. */
export class StagedSetup {
  private isTaken = false;
  private isDiscarded = false;

  /** `root` stands for the sandbox's `/`. */
  constructor(
    private readonly version: string,
    private readonly root: string,
  ) {}

  /** Before its folder is removed. */
  discard(): void {
    this.isDiscarded = true;
  }

  /**
   * Moves the files into the host folders of a sandbox in which nothing of the repository's has run yet. False when
   * they are of another kept setup, or are gone.
   */
  async moveInto(version: string, folders: { workspace: string; home: string }): Promise<boolean> {
    if (this.isTaken || this.isDiscarded || version !== this.version) return false;
    this.isTaken = true;
    if (!(await statOf(this.root))) return false;
    const [home, workspace] = [join(this.root, SANDBOX_HOME), join(this.root, SANDBOX_WORKSPACE)];
    await merge(workspace, folders.workspace);
    await merge(home, folders.home, workspace);
    return !this.isDiscarded;
  }
}

const statOf = (path: string) => lstat(path).catch(() => null);

/** As `tar --skip-old-files` would. It follows no link, on either side. */
async function merge(from: string, to: string, except?: string): Promise<void> {
  if (!(await statOf(from))?.isDirectory()) return;
  for (const name of await readdir(from)) {
    const [source, target] = [join(from, name), join(to, name)];
    if (source === except) continue;
    const present = await statOf(target);
    if (!present) await rename(source, target);
    else if (present.isDirectory()) await merge(source, target);
  }
}
