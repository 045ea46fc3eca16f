import { existsSync, lstatSync, readdirSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { sandboxVariables } from '../../../adapters/sandboxes/index.js';
import { PullwrightError } from '../../../contract/index.js';
import { instanceId } from '../revisions.js';
import type { ExtensionsParts } from '../types.js';
import { FolderHandle } from './handles.js';
import { isAbandoned } from './owner.js';

const PRIVATE = 0o700;

/** Opens an absolute path of which no part is a link. */
export const openReal = (path: string, mode?: number) =>
  FolderHandle.root().use((root) => root.open(path.split('/').filter(Boolean), mode));

/** `extensions/<instance id>` in the socket directory, where each run's skills are staged. */
export class StagingRoot {
  constructor(private readonly parts: Pick<ExtensionsParts, 'db' | 'environment'>) {}

  async open(): Promise<{ path: string; handle: FolderHandle }> {
    if (process.platform !== 'linux' || !existsSync('/proc/self/fd')) {
      const remedy = 'run the worker on Linux with /proc mounted, or use a profile without skills';
      throw new PullwrightError('sandbox_unavailable', `Skills cannot be staged safely on this system; ${remedy}.`);
    }
    const path = await this.path();
    const refusal = (problem: string, cause?: unknown) =>
      new PullwrightError('sandbox_unavailable', `Skills cannot be staged in ${path}: ${problem}.`, { cause });
    let handle: FolderHandle;
    try {
      handle = openReal(path, PRIVATE);
    } catch (cause) {
      throw refusal(
        'a part of it is a link or cannot be made; set PROPR_EGRESS_SOCKET_DIR to a real, writable folder',
        cause,
      );
    }
    const { uid, mode } = handle.stat();
    if (uid === process.getuid?.() && (mode & 0o077) === 0) return { path, handle };
    handle.close();
    throw refusal("it is open to other users; give it to the service's user, with mode 700");
  }

  async sweep(): Promise<void> {
    if (!existsSync(await this.path())) return;
    const { handle } = await this.open();
    try {
      for (const name of readdirSync(handle.at())) {
        const entry = lstatSync(handle.at(name), { throwIfNoEntry: false });
        if (entry && isAbandoned(name, entry.mtimeMs)) await rm(handle.at(name), { recursive: true, force: true });
      }
    } finally {
      handle.close();
    }
  }

  async removeAll(): Promise<void> {
    const path = await this.path();
    if (!existsSync(path)) return;
    const parent = openReal(dirname(path));
    const name = await instanceId(this.parts.db);
    await rm(parent.at(name), { recursive: true, force: true }).finally(() => parent.close());
  }

  private async path(): Promise<string> {
    const { db, environment } = this.parts;
    const { PROPR_EGRESS_SOCKET_DIR } = sandboxVariables;
    // A home directory is often reached through a link, and is private anyway.
    const sockets =
      environment.read({ PROPR_EGRESS_SOCKET_DIR }).PROPR_EGRESS_SOCKET_DIR ??
      join(realpathSync(environment.dataDir), 'sandboxes');
    return join(sockets, 'extensions', await instanceId(db));
  }
}

/** For a full reset: this instance's staged skills on this machine, which may lie outside the data directory. */
export const removeStaging = (parts: Pick<ExtensionsParts, 'db' | 'environment'>) => new StagingRoot(parts).removeAll();
