import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeDirectory, writeGitDirectory } from './files.js';
import type { Runner } from './runner.js';

/** The service's own folders in a workspace, which are never part of a change. */
export const RUNTIME_PATHS = ['.propr/assets', '.propr/cache', '.propr/.cache', '.propr/node_modules'];

export interface Occupancy {
  repositoryId: string;
  taskId: string;
  branch: string;
  /** The commit that the index describes. */
  base: string;
  /** A commit that the mirror has. Differs from `base` in a fork. */
  published: string;
}

/** The folder of one workspace. A sandbox can write only to `files`. */
export class Slot {
  readonly gitDir: string;
  readonly objects: string;
  /** Describes the files as git wrote them. It is never refreshed from what an agent left. */
  readonly index: string;
  /** Takes the place of `index` in snapshots, once another revision was restored or the agent's staging was taken over. */
  readonly restoredIndex: string;
  /** Written last in a checkout: whatever has changed since was not our doing. */
  readonly seal: string;
  readonly git: Runner;

  constructor(
    readonly root: string,
    git: Runner,
    readonly files = join(root, 'files'),
  ) {
    this.gitDir = join(root, 'git');
    this.objects = join(this.gitDir, 'objects');
    this.index = join(root, 'index');
    this.restoredIndex = join(this.gitDir, 'restored-index');
    this.seal = join(root, 'occupancy.json');
    this.git = git.at(this.gitDir);
  }

  /** Options that make git work on the files. */
  get checkout() {
    return { workTree: this.files, index: this.index };
  }

  get trackingIndex(): string {
    return existsSync(this.restoredIndex) ? this.restoredIndex : this.index;
  }

  initialise(): void {
    makeDirectory(this.files);
    // Relative, so that it survives the slot's renames and a move of the data directory.
    writeGitDirectory(this.gitDir, '../../../../mirror.git/objects');
  }

  /** A new name each time, so that nothing a killed process left is ever in the way. */
  temporary(): string {
    return join(this.gitDir, `tmp-${randomUUID()}`);
  }

  read(): Occupancy {
    return JSON.parse(readFileSync(this.seal, 'utf8')) as Occupancy;
  }

  write(occupancy: Occupancy): void {
    writeFileSync(this.seal, JSON.stringify(occupancy));
  }
}
