import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { hasErrno, makeDirectory, tryRename, writeFiles, writeGitDirectory } from './files.js';

const MAX_SCRATCH_LIFE_MS = 48 * 3_600_000;

/**
 * One repository's folder. A workspace's state is the folder that it lies in, and changes by one rename, so a crash
 * leaves no half state and two processes never claim the same one.
 */
export class Layout {
  readonly mirror: string;
  /** Git's global configuration while it talks to a local repository. */
  readonly localConfig: string;
  /** Tasks' workspaces. */
  readonly held: string;
  /** Clean workspaces. */
  readonly spare: string;
  /** What dies with its process: forks, and workspaces being made or cleaned. */
  readonly scratch: string;
  readonly submodules: string;
  /** The contents of Git LFS files, each named by its hash. */
  readonly lfs: string;

  constructor(readonly root: string) {
    this.mirror = join(root, 'mirror.git');
    this.localConfig = join(this.mirror, 'local.config');
    this.held = join(root, 'held');
    this.spare = join(root, 'spare');
    this.scratch = join(root, 'scratch');
    this.submodules = join(root, 'submodules');
    this.lfs = join(root, 'lfs');
  }

  ensure(): void {
    if (existsSync(this.mirror)) return;
    mkdirSync(this.root, { recursive: true, mode: 0o700 });
    for (const folder of [this.held, this.spare, this.scratch, this.submodules]) makeDirectory(folder);
    this.ensureStore(this.mirror);
  }

  ensureStore(gitDir: string): void {
    if (existsSync(gitDir)) return;
    const draft = this.newScratch();
    writeGitDirectory(draft);
    writeFiles(draft, { 'local.config': '[safe]\n\tdirectory = *\n' });
    if (!tryRename(draft, gitDir)) rmSync(draft, { recursive: true });
  }

  newScratch(): string {
    return join(this.scratch, `${uniqueName()}-${pidNamespace()}-${process.pid}`);
  }
}

/** Sorts by time of creation. */
export function uniqueName(): string {
  return `${Date.now()}-${randomBytes(6).toString('hex')}`;
}

export function ageOf(name: string): number {
  return Date.now() - Number.parseInt(name, 10);
}

/** A process in another container cannot be seen from here, so only age tells that it is gone. */
export function isAbandoned(scratchName: string): boolean {
  const [, , namespace, pid] = scratchName.split('-');
  return ageOf(scratchName) > MAX_SCRATCH_LIFE_MS || (namespace === pidNamespace() && !isAlive(Number(pid)));
}

function pidNamespace(): string {
  return readlinkSync('/proc/self/ns/pid').replace(/\D/g, '');
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !hasErrno(error, 'ESRCH');
  }
}
