import { chmod, mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import type { Mount } from '../../contract/index.js';
import type { Installation } from './types.js';

const MOUNTED_UNDER = '/opt/propr/toolchains';
const MAX_UNUSED_MS = 30 * 86_400_000;
const STALE_LOCK_MS = 60_000;
const LOCK_POLL_MS = 250;

type Manifest = Omit<Installation, 'mounts'>;

/**
 * The installed versions for one platform: a folder each, and beside it a manifest that is written last. A folder is
 * writable only in the sandbox that installs it.
 */
export class Store {
  constructor(private readonly root: string) {}

  async versions(tool: string): Promise<string[]> {
    const names = await readdir(this.root).catch(() => []);
    return names.flatMap((name) =>
      name.startsWith(`${tool}_`) && name.endsWith('.json') ? name.slice(tool.length + 1, -'.json'.length) : [],
    );
  }

  async get(tool: string, version: string): Promise<Installation | undefined> {
    const mount = this.mountOf(tool, version);
    try {
      const manifest: Manifest = JSON.parse(await readFile(`${mount.source}.json`, 'utf8'));
      await Promise.all([stat(mount.source), utimes(`${mount.source}.json`, new Date(), new Date())]);
      return { ...manifest, mounts: [mount] };
    } catch {
      // Missing or damaged; either way it is installed again.
      return undefined;
    }
  }

  /** `fill` gets the empty folder. Of several workers that want the same version, one installs it and the others wait. */
  async add(
    { tool, version }: Pick<Installation, 'tool' | 'version'>,
    signal: AbortSignal,
    fill: (folder: Mount) => Promise<Omit<Manifest, 'tool' | 'version'>>,
  ): Promise<Installation> {
    const mount = this.mountOf(tool, version);
    await mkdir(this.root, { recursive: true, mode: 0o700 });
    const release = await acquire(mount.source, signal);
    try {
      const installed = await this.get(tool, version);
      if (installed) return installed;
      await removeEntry(mount.source);
      await mkdir(mount.source);
      await chmod(mount.source, 0o755);
      const filled = await fill({ ...mount, writable: true }).catch(async (error) => {
        await removeEntry(mount.source);
        throw error;
      });
      const manifest: Manifest = { ...filled, tool, version };
      await writeFile(`${mount.source}.new`, JSON.stringify(manifest));
      await rename(`${mount.source}.new`, `${mount.source}.json`);
      return { ...manifest, mounts: [mount] };
    } finally {
      await release().catch(() => {});
    }
  }

  /** Each use touches the manifest. A folder without one is what a dead worker left. */
  async sweep(): Promise<void> {
    for (const entry of await readdir(this.root, { withFileTypes: true })) {
      const folder = join(this.root, entry.name);
      const used = entry.isDirectory() && (await stat(`${folder}.json`).catch(() => stat(folder).catch(() => null)));
      if (used && Date.now() - used.mtimeMs > MAX_UNUSED_MS) await removeEntry(folder);
    }
  }

  private mountOf(tool: string, version: string): Mount {
    const name = `${tool}_${version}`;
    return { source: join(this.root, name), target: `${MOUNTED_UNDER}/${name}`, writable: false };
  }
}

async function removeEntry(folder: string): Promise<void> {
  for (const path of [`${folder}.json`, folder]) await rm(path, { recursive: true, force: true });
}

async function acquire(path: string, signal: AbortSignal): Promise<() => Promise<void>> {
  for (;;) {
    try {
      // The default for a lost lock is to crash the process.
      return await lock(path, { realpath: false, stale: STALE_LOCK_MS, onCompromised() {} });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
      await setTimeout(LOCK_POLL_MS);
      signal.throwIfAborted();
    }
  }
}
