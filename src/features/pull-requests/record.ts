import type { PullRequest } from '../../adapters/forges/index.js';
import { addToDay, type Task } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';
import { workOf } from './input.js';
import type { PullKey } from './intake/watched.js';

/** In the transaction in which a task learns of its pull request. A retry finds the one that is there. */
export async function recordOpening(trx: Database, task: Task, number: number): Promise<void> {
  const { repositoryId: repository_id, agent, model } = task;
  const added = await trx
    .insertInto('opened_pulls')
    .values({ repository_id, number, agent, model, opened_at: Date.now(), state: 'open' })
    .onConflict((conflict) => conflict.doNothing())
    .returning('number')
    .executeTakeFirst();
  if (added)
    await addToDay(trx, repository_id, { pull_requests: 1, pull_request_ms: Date.now() - Date.parse(task.createdAt) });
}

/** Null is a pull request that was deleted. */
export async function recordState(db: Database, key: PullKey, pull: PullRequest | null, history: Task[]) {
  const merged = isUntouched(history, pull?.headCommit) ? 'merged_untouched' : 'merged_after_changes';
  const state = pull?.state === 'merged' ? merged : (pull?.state ?? 'closed');
  await db
    .updateTable('opened_pulls')
    .set({ state, merged_at: pull?.mergedAt ?? null })
    .where((row) => row.and({ ...key }))
    .where('state', '!=', state)
    .execute();
}

/** Whether its head is the first task's commit, or came of that only by our own updates from the base. */
function isUntouched([first, ...later]: Task[], head: string | undefined): boolean {
  const untouched = new Set([first?.commit]);
  for (const task of later) {
    const work = workOf(task);
    if (work?.kind === 'update_branch' && untouched.has(work.head)) untouched.add(task.commit);
  }
  return untouched.has(head);
}
