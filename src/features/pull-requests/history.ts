import { type Task, type Tasks, tasksOfPull } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';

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
