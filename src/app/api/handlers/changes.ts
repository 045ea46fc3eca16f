import { LRUCache } from 'lru-cache';
import type { FileStats } from '../../../adapters/git/index.js';
import { PullwrightError } from '../../../contract/index.js';
import type { Caller } from '../../../domain/access/index.js';
import { visibleRepository, visibleTask } from '../../../engine/intake/index.js';
import type { Task } from '../../../engine/tasks/index.js';
import { pieceOf } from '../../overview/index.js';
import { patchPage } from '../patch-page.js';
import type { ApiParts, Handlers } from '../types.js';

const CACHED_FILES = 200_000;

/** A change is read from the forge through this process's own mirror, so it needs nothing from the worker's disk. */
export function changeHandlers(parts: ApiParts) {
  const { tasks, repos, git } = parts;
  async function mirrorOf(repositoryId: string) {
    return git.mirror(repositoryId, repos.forge(await repos.get(repositoryId)).remote);
  }

  async function changeOf({ repositoryId, baseCommit: from, commit: to }: Task) {
    if (!from || !to) return null;
    const mirror = await mirrorOf(repositoryId);
    await mirror.fetchCommits([from, to]);
    return { stats: () => mirror.fileStats(from, to), patch: (path: string) => mirror.filePatch(from, to, path) };
  }

  /** With `whole`, the task as if it had begun where the work on its branch did, or where that last took in the base. */
  async function measured(caller: Caller, id: string, whole: boolean): Promise<Task> {
    const task = await visibleTask(tasks, caller, id);
    const { commit, branch, repositoryId } = task;
    if (!whole || !commit) return task;
    const first = (await pieceOf(parts, task.workItemId)).tasks.find((each) => each.branch === branch && each.commit);
    if (!first?.baseCommit) return task;
    const mirror = await mirrorOf(repositoryId);
    await mirror.fetchCommits([first.baseCommit, commit]);
    return { ...task, baseCommit: (await mirror.lastMerged(first.baseCommit, commit)) ?? first.baseCommit };
  }

  const lists = new LRUCache<string, FileStats[], Task>({
    maxSize: CACHED_FILES,
    sizeCalculation: (files) => files.length + 100,
    ignoreFetchAbort: true,
    fetchMethod: async (_key, _stale, { context: task }) => (await (await changeOf(task))?.stats()) ?? [],
  });
  const filesOf = (task: Task) => lists.forceFetch(`${task.baseCommit} ${task.commit}`, { context: task });

  return {
    async listTaskChanges({ id, whole, offset, limit }, caller) {
      const files = await filesOf(await measured(caller, id, whole));
      const sum = (field: 'additions' | 'deletions') => files.reduce((total, file) => total + (file[field] ?? 0), 0);
      return {
        files: files.slice(offset, offset + limit),
        total: { files: files.length, additions: sum('additions'), deletions: sum('deletions') },
        next: offset + limit < files.length ? offset + limit : null,
      };
    },

    async readTaskPatch({ id, whole, path, offset }, caller) {
      const task = await measured(caller, id, whole);
      const change = (await filesOf(task)).some((file) => file.path === path) && (await changeOf(task));
      if (change) return patchPage(change.patch(path), offset);
      throw new PullwrightError('not_found', `The task did not change ${path}; give a path from its list of changes.`);
    },

    async listBranches({ repository, search = '', limit }, caller) {
      const mirror = await mirrorOf((await visibleRepository(repos, caller, repository)).id);
      const [defaultBranch, all] = await Promise.all([mirror.defaultBranch(), mirror.branches()]);
      const found = [...new Set([defaultBranch, ...all])].filter((name) =>
        name.toLowerCase().includes(search.toLowerCase()),
      );
      return { defaultBranch, branches: found.slice(0, limit), more: found.length > limit };
    },
  } satisfies Partial<Handlers>;
}
