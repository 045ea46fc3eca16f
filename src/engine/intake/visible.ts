import { PullwrightError, type Repository } from '../../contract/index.js';
import { type Caller, canSee } from '../../domain/access/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import type { Task, Tasks } from '../tasks/index.js';

export async function visibleTask(tasks: Tasks, caller: Caller, id: string): Promise<Task> {
  const task = await tasks.get(id);
  if (canSee(caller, task.repositoryId)) return task;
  throw new PullwrightError('not_found', `There is no task "${id}"; \`pullwright task list\` shows the ids.`);
}

/** As a filter of a list, which may name a removed repository by its id, since its history stays. */
export async function listedRepositories({ repos }: { repos: Repos }, caller: Caller, named?: string) {
  if (!named) return caller.repositoryIds;
  const isKnown = canSee(caller, named) && (await repos.removed()).some(({ id }) => id === named);
  return [isKnown ? named : (await visibleRepository(repos, caller, named)).id];
}

/** Only the caller's own are searched, so that no answer tells a hidden repository from one that does not exist. */
export function visibleRepository(repos: Repos, caller: Caller, reference: string): Promise<Repository> {
  return repos.find(reference, caller.repositoryIds);
}
