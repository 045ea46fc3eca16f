import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chmod, mkdir, readdir, stat, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { Postpone } from '../../adapters/sandboxes/index.js';

/** Not a share of the lease, since the process that sweeps may have been given a shorter one. */
const HEARTBEAT_MS = 5000;

export interface RunFolder {
  runId: string;
  path: string;
  home: string;
}

/** Each run's private folder. Its owner keeps touching it, which is how other processes know that it is in use. */
export class RunFolders {
  constructor(
    private readonly root: string,
    private readonly leaseMs: number,
    private readonly onLeftover: (error: unknown) => void,
  ) {}

  async use<Result>(work: (folder: RunFolder) => Promise<Result>, postpone?: Postpone): Promise<Result> {
    const runId = randomUUID();
    const path = join(this.root, runId);
    const home = join(path, 'home');
    await mkdir(home, { recursive: true, mode: 0o700 });
    const touch = () => utimes(path, new Date(), new Date()).catch(() => {});
    const heartbeat = setInterval(touch, HEARTBEAT_MS);
    const end = async () => {
      await remove(path).catch(this.onLeftover);
      clearInterval(heartbeat);
    };
    try {
      return await work({ runId, path, home });
    } finally {
      await (postpone ? postpone(end) : end());
    }
  }

  /** By two leases, the sandbox of a dead or frozen worker has ended itself. */
  async sweep(): Promise<void> {
    await mkdir(this.root, { recursive: true, mode: 0o700 });
    for (const name of await readdir(this.root)) {
      const path = join(this.root, name);
      const found = await stat(path).catch(() => null);
      if (found && Date.now() - found.mtimeMs > 2 * this.leaseMs) await remove(path).catch(this.onLeftover);
    }
  }
}

/** Unlike Node's own, `rm` copes with a tree that is deeper than a path can be long. */
const remove = (path: string) => promisify(execFile)('rm', ['-rf', '--', path]);

/** Only before a sandbox has run in the folder: afterwards a link could lead anywhere. Readable whatever the umask. */
export async function writeFiles(folder: string, files: Iterable<[string, string | Buffer]>): Promise<void> {
  for (const [name, content] of files) {
    const path = join(folder, name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
    await chmod(path, 0o644);
  }
}
