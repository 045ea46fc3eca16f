import type { Mirror, Workspace } from '../../adapters/git/index.js';
import { PullwrightError } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import { stageBlob } from '../../platform/secrets/index.js';
import { deleteProgress, type TaskLease, writeProgress } from '../tasks/index.js';
import type { PipelineParts } from './parts.js';
import type { Progress } from './progress.js';

const SAVED_WORK = 'saved-work';
export const WORK_SESSION = 'work-session';
const MEGABYTE = 1024 * 1024;
const MAX_NAMED_PATHS = 50;

/** A task's files and how far they have come. Between them, the workspace and the saved bundle always hold the files. */
export class Work {
  private knownTree: string | null = null;

  constructor(
    private readonly parts: PipelineParts,
    private readonly lease: TaskLease,
    readonly workspace: Workspace,
    public progress: Progress,
  ) {}

  /** Checks out the parent, and lays the saved files over it. */
  static async checkOut(parts: PipelineParts, lease: TaskLease, mirror: Mirror, progress: Progress): Promise<Work> {
    const workspace = await mirror.checkout({ taskId: lease.workId, commit: progress.parent, branch: progress.branch });
    try {
      if (progress.saved) {
        const bundle = await parts.vault.get(parts.db, SAVED_WORK, lease.workId);
        if (!bundle)
          throw new PullwrightError('not_found', 'The saved work is no longer in the database; start a new task.');
        await workspace.unbundle(bundle);
        await workspace.restore(progress.saved);
      }
      return new Work(parts, lease, workspace, progress);
    } catch (error) {
      await workspace.release();
      throw error;
    }
  }

  async update(changes: Partial<Progress>, also?: (trx: Database) => Promise<void>): Promise<void> {
    const progress = { ...this.progress, ...changes };
    await this.lease.guarded(async (trx) => {
      await writeProgress(trx, this.lease.workId, this.lease.task.repositoryId, progress);
      await also?.(trx);
    });
    this.progress = progress;
  }

  /** For the timeline and the pull request. It is stored with the next update. */
  async addNote(message: string, type = 'change.note', data = {}): Promise<void> {
    const { lastingNotes = [] } = this.progress;
    if (lastingNotes.includes(message)) return;
    this.progress = { ...this.progress, lastingNotes: [...lastingNotes, message] };
    await this.lease.record(type, { ...data, message });
  }

  /** Before anything that is worth keeping is written to the files: after a crash, they are then the truth. */
  beginEditing(): Promise<void> {
    this.knownTree = null;
    return this.update({ unsavedOn: this.parts.machineId });
  }

  /** After an agent's run, with what its index held. */
  async applyStaged(listing: string): Promise<void> {
    const leftOut = await this.workspace.applyStaged(listing, this.progress.arranged ?? this.progress.parent);
    if (leftOut.length > 0) await this.addNote(`Staged, but left out: ${namePaths(leftOut)}.`);
  }

  /** The files as they are. No sandbox may be running. */
  async tree(): Promise<string> {
    if (this.knownTree) return this.knownTree;
    const { tree, refused, dependencies } = await this.workspace.snapshot();
    if (dependencies.length > 0) {
      const message = `Left out, because they hold installed dependencies or caches: ${namePaths(dependencies)}. Add them to .gitignore.`;
      await this.addNote(message, 'change.dependencies', { paths: dependencies.slice(0, MAX_NAMED_PATHS) });
    }
    if (refused.length > 0) {
      const paths = refused.slice(0, MAX_NAMED_PATHS);
      await this.addNote(`Left out, because git cannot store them: ${namePaths(refused)}.`, 'work.refused_paths', {
        paths,
      });
    }
    this.knownTree = tree;
    return tree;
  }

  /** Makes the files this tree, which is saved first so that a crash half-way loses nothing. */
  async replaceFiles(tree: string, changes: Partial<Progress>): Promise<void> {
    this.knownTree = tree;
    await this.save(changes);
    await this.workspace.restore(tree);
  }

  snapshotCommit(tree: string, parent: string): Promise<string> {
    return this.workspace.commit({ tree, parents: [parent], message: 'Unpublished work', snapshot: true });
  }

  /** Stores the files, and these changes with them. Past the size limit, the workspace stands in for the bundle. */
  async save(changes: Partial<Progress> = {}): Promise<void> {
    const { vault, settings, machineId } = this.parts;
    const { parent, mergeParent, arranged, candidate } = { ...this.progress, ...changes };
    const tree = await this.tree();
    const likeliest = candidate ?? parent;
    const files =
      tree === (await this.workspace.treeOf(likeliest)) ? likeliest : await this.snapshotCommit(tree, parent);
    const commits = [...new Set([files, candidate, arranged])].filter(
      (commit) => commit !== null && commit !== parent,
    ) as string[];
    if (commits.length === 0) {
      return this.update({ ...changes, saved: null, unsavedOn: null }, (trx) =>
        vault.delete(trx, SAVED_WORK, this.lease.workId),
      );
    }
    const limit = (await settings.read()).saved_work_limit_mb;
    const bundle = await this.workspace.bundle(
      commits,
      mergeParent ? [parent, mergeParent] : [parent],
      limit * MEGABYTE,
    );
    if (bundle) {
      const blob = await stageBlob(this.parts.db, bundle);
      await this.update({ ...changes, saved: files, unsavedOn: null, isTooLarge: false }, (trx) =>
        vault.put(trx, SAVED_WORK, this.lease.workId, blob),
      );
      return this.lease.record('work.saved', { bytes: bundle.length, message: 'Saved the files' });
    }
    await this.update({ ...changes, unsavedOn: machineId, isTooLarge: true });
    const { path } = this.workspace;
    await this.lease.record('work.kept', { path, message: `The files are over ${limit} MB, so they stay in ${path}` });
  }

  /** Stores the files while the agent works, for another machine to go on from. The workspace stays the truth. */
  async checkpoint(): Promise<void> {
    const { vault, settings } = this.parts;
    const { parent, mergeParent, arranged, saved } = this.progress;
    const limit = (await settings.read()).saved_work_limit_mb;
    const tree = await this.workspace.liveTree(limit * MEGABYTE);
    if (tree === (await this.workspace.treeOf(saved ?? parent))) return;
    const files = tree && (await this.snapshotCommit(tree, parent));
    const published = mergeParent ? [parent, mergeParent] : [parent];
    const bundle =
      files && (await this.workspace.bundle(arranged ? [files, arranged] : [files], published, limit * MEGABYTE));
    if (!bundle) throw new PullwrightError('too_large', `The files are over ${limit} MB; raise saved_work_limit_mb.`);
    const blob = await stageBlob(this.parts.db, bundle);
    await this.update({ saved: files, candidate: null }, (trx) => vault.put(trx, SAVED_WORK, this.lease.workId, blob));
    if (saved) return;
    await this.lease.record('work.checkpoint', {
      message: 'Saved the files so far; this goes on while the agent works',
    });
  }

  /** Saves what is unsaved, and gives the workspace up unless it is the only copy. */
  async close(): Promise<void> {
    if (this.progress.unsavedOn) await this.save();
    if (!this.progress.unsavedOn) await this.workspace.release();
  }
}

/** Drops the saved files, which are published or no longer wanted. `next` is where a later task would start. */
export async function forgetWork(
  parts: PipelineParts,
  trx: Database,
  lease: TaskLease,
  next: Progress | null,
): Promise<void> {
  for (const domain of [SAVED_WORK, WORK_SESSION]) await parts.vault.delete(trx, domain, lease.workId);
  if (next) await writeProgress(trx, lease.workId, lease.task.repositoryId, next);
  else await deleteProgress(trx, lease.workId);
}

export function namePaths(paths: string[]): string {
  const more = paths.length - MAX_NAMED_PATHS;
  return paths.slice(0, MAX_NAMED_PATHS).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
