import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, realpathSync } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '../../platform/config/index.js';
import { realPath, runTool } from './host.js';
import { makeFolder } from './mounts.js';
import { takeBack } from './ownership.js';
import { isServed } from './ports.js';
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
  private readonly root: string;
  private readonly prefix: string;

  constructor(environment: Environment, sandboxName: string) {
    const shared = environment.read(commonVariables).PROPR_EGRESS_SOCKET_DIR;
    const instance = createHash('sha256').update(environment.dataDir).digest('hex').slice(0, 12);
    this.root = shared ? join(shared, instance) : join(environment.dataDir, 'sandboxes');
    this.prefix = `pullwright-${sandboxName}-`;
  }

  create(runId: string): RunFolder {
    mkdirSync(this.root, { recursive: true, mode: 0o700 });
    const name = `${this.prefix}${runId.replace(/[^\w-]/g, '-').slice(0, 80)}-${randomBytes(4).toString('hex')}`;
    const folder = this.at(name, realpathSync(this.root));
    makeFolder(folder.path, 0o700);
    makeFolder(folder.egress, 0o755);
    return folder;
  }

  async remove({ path }: RunFolder): Promise<void> {
    await takeBack([path]);
    // Unlike Node's, this copes with a tree that is deeper than a path can be long.
    await runTool('rm', ['-rf', '--', path]);
  }

  /** Removes the folders of dead workers, each after `destroy` has ended what may still use it. */
  async sweep(destroy?: (name: string) => Promise<void>): Promise<void> {
    const names = await readdir(this.root).catch(() => []);
    for (const name of names.filter((name) => name.startsWith(this.prefix))) {
      const folder = this.at(name);
      const manifest = await readFile(folder.manifest, 'utf8').catch(() => undefined);
      const entry = await stat(folder.path).catch(() => undefined);
      if (!entry || (manifest === undefined && Date.now() - entry.mtimeMs < STARTING_MS)) continue;
      if (await isServed(folder.egress)) continue;
      if (manifest !== undefined) await destroy?.(name);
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
