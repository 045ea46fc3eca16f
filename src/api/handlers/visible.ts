import { PullwrightError, type Repository } from '../../model/index.js';
import type { Repos } from '../../repos/index.js';
import type { Task, Tasks } from '../../tasks/index.js';
import { type Caller, canSee } from '../caller.js';

export async function visibleTask(tasks: Tasks, caller: Caller, id: string): Promise<Task> {
  const task = await tasks.get(id);
  if (canSee(caller, task.repositoryId)) return task;
  throw new PullwrightError('not_found', `There is no task ${id}; \`pullwright task list\` shows the ids.`);
}

export async function visibleRepository(repos: Repos, caller: Caller, reference: string): Promise<Repository> {
  const repository = await repos.find(reference);
  if (canSee(caller, repository.id)) return repository;
  throw new PullwrightError('not_found', `There is no repository ${reference}; \`pullwright repo list\` shows them.`);
}
