import type { Database } from '../../platform/database/index.js';
import type { TaskRow } from './row.js';

/**
 * Running totals by day and repository, so that charts cost the same however many tasks there are. A measure is an
 * outcome, `billed_usd`, `estimated_usd`, `unmetered_tasks`, `pull_requests` or `pull_request_ms`.
 */
export async function addToDay(trx: Database, repositoryId: string, amounts: Record<string, number>): Promise<void> {
  const key = { day: new Date().toISOString().slice(0, 10), repository_id: repositoryId };
  await trx
    .insertInto('task_days')
    .values(Object.entries(amounts).map(([measure, amount]) => ({ ...key, measure, amount })))
    .onConflict((conflict) =>
      conflict
        .columns(['day', 'repository_id', 'measure'])
        .doUpdateSet((row) => ({ amount: row('task_days.amount', '+', row.ref('excluded.amount')) })),
    )
    .execute();
}

export function countEnding(trx: Database, row: TaskRow): Promise<void> {
  return addToDay(trx, row.repository_id, { [row.outcome ?? row.state]: 1 });
}
