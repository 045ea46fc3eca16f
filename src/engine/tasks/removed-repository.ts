import { activeStates, PullwrightError } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Tasks } from './types.js';

export async function isRemoved(db: Database, repositoryId: string): Promise<boolean> {
  const row = await db.selectFrom('repositories').select('removed').where('id', '=', repositoryId).executeTakeFirst();
  return row?.removed === 1;
}

export const repositoryRemoved = (name: string) =>
  new PullwrightError(
    'conflict',
    `${name} was removed, so no work starts there; add it again with \`pullwright repo add\`.`,
  );

/** In the transaction that removes it. Their files are saved, as at any stop. */
export async function cancelTasksOf(trx: Database, tasks: Tasks, repositoryId: string): Promise<void> {
  for (const { id } of await tasks.list({ repositoryIds: [repositoryId], states: [...activeStates] }, trx)) {
    await tasks.record(id, 'repository.removed', { message: 'The repository was removed' }, trx);
    await tasks.cancel(id, 'cancelled_by_user', trx);
  }
}
