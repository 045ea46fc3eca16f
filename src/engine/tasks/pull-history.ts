import type { Database } from '../../platform/database/index.js';
import type { Task, Tasks } from './types.js';

/** Every task of a pull request, oldest first. Those that opened it have no `targetPullNumber`. */
export async function tasksOfPull(tasks: Tasks, repositoryId: string, number: number, db?: Database): Promise<Task[]> {
  const repositoryIds = [repositoryId];
  const published = await tasks.list({ repositoryIds, pullNumber: number }, db);
  const later = await tasks.list({ repositoryIds, targetPullNumber: number }, db);
  return [...later, ...published.filter(openedPull)]
    .reverse()
    .sort((one, other) => one.createdAt.localeCompare(other.createdAt));
}

export function openedPull(task: Task): boolean {
  return task.pullRequest !== null && task.targetPullNumber === null;
}

/** The tasks of one pull request, or of one branch of a local repository, run one after the other. */
export const pullSerialKey = (repositoryId: string, subject: number | string) => `pull:${repositoryId}:${subject}`;

/** Those of `unlinkedRetries` that go on with its branch, as opposed to starting over. */
export async function continuingRetries(tasks: Tasks, history: Task[], db?: Database): Promise<Task[]> {
  const retries = await unlinkedRetries(tasks, history, db);
  return retries.filter((retry) => history.some(({ workId }) => workId === retry.workId));
}

/** Retries of the tasks that opened it, which are not linked to it until they have pushed. Oldest first. */
export async function unlinkedRetries(tasks: Tasks, history: Task[], db?: Database): Promise<Task[]> {
  const retries: Task[] = [];
  for (const opener of history.filter(openedPull)) {
    for (let id = opener.replacedByTaskId; id; ) {
      const retry = await tasks.get(id, db);
      if (retry.pullRequest) break;
      if (retry.commit === null || retry.branch === opener.branch) retries.push(retry);
      id = retry.replacedByTaskId;
    }
  }
  return retries;
}
