import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, realpathSync } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '../config/index.js';
import { isServed } from './doors.js';
import { realPath, runTool } from './host.js';
import { makeFolder } from './mounts.js';
import { takeBack } from './ownership.js';
import { commonVariables } from './variables.js';

/** A folder this young may belong to a worker that is just about to listen. */
const STARTING_MS = 60_000;

export interface RunFolder {
  /** Fit to name a container. */
  name: string;
  path: string;
  /** Holds the socket and nothing else. */
  egress: string;
  /** Lists the folders that the sandbox may write to. Written once the socket is served. */
  manifest: string;
}

/** Each sandbox has a private folder on the host. Its socket tells whether its worker is alive. */
export class RunFolders {
  /** Tells this data directory's folders and containers from those of another. */
  readonly instance: string;
  private readonly root: string;

  constructor(environment: Environment) {
    const { PROPR_EGRESS_SOCKET_DIR } = environment.read(commonVariables);
    this.instance = createHash('sha256').update(environment.dataDir).digest('hex').slice(0, 12);
    this.root = PROPR_EGRESS_SOCKET_DIR
      ? join(PROPR_EGRESS_SOCKET_DIR, this.instance)
      : join(environment.dataDir, 'sandboxes');
  }

  create(runId: string): RunFolder {
    mkdirSync(this.root, { recursive: true, mode: 0o700 });
    const name = `pullwright-${runId.replace(/[^\w-]/g, '-').slice(0, 80)}-${randomBytes(4).toString('hex')}`;
    const folder = this.at(name, realpathSync(this.root));
    makeFolder(folder.path, 0o700);
    makeFolder(folder.egress, 0o755);
    return folder;
  }

  isLive(name: string): Promise<boolean> {
    return isServed(this.at(name).egress);
  }

  async remove({ path }: RunFolder): Promise<void> {
    await takeBack([path]);
    // Unlike Node's, this copes with a tree that is deeper than a path can be long.
    await runTool('rm', ['-rf', '--', path]);
  }

  async sweep(): Promise<void> {
    for (const name of await readdir(this.root).catch(() => [])) {
      const folder = this.at(name);
      const manifest = await readFile(folder.manifest, 'utf8').catch(() => undefined);
      const entry = await stat(folder.path).catch(() => undefined);
      if (!entry || (manifest === undefined && Date.now() - entry.mtimeMs < STARTING_MS)) continue;
      if (await this.isLive(name)) continue;
      try {
        await takeBack(manifest?.split('\0').filter((path) => path && realPath(path) === path) ?? []);
        await this.remove(folder);
      } catch (error) {
        // Its worker, or another sweep, may have removed it meanwhile.
        if (realPath(folder.path)) throw error;
      }
    }
  }

  private at(name: string, root = this.root): RunFolder {
    const path = join(root, name);
    return { name, path, egress: join(path, 'egress'), manifest: join(path, 'writable') };
  }
}
