import type { Task, Tasks } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';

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

/** The tasks before this one on its pull request, oldest first. Those of a bare branch share a correlation id. */
export async function earlierTasks(tasks: Tasks, task: Task, db?: Database): Promise<Task[]> {
  const all =
    task.targetPullNumber === null
      ? (await tasks.list({ correlationId: task.correlationId }, db)).reverse()
      : await tasksOfPull(tasks, task.repositoryId, task.targetPullNumber, db);
  return all.slice(
    0,
    all.findIndex(({ id }) => id === task.id),
  );
}

/** The comments and other events of a pull request that intake has decided on. */
export async function decidedEvents(
  db: Database,
  key: { repository_id: string; number: number },
): Promise<Set<string>> {
  const rows = await db
    .selectFrom('pull_events')
    .select('event')
    .where((where) => where.and(key))
    .execute();
  return new Set(rows.map((row) => row.event));
}
