import type { Database } from '../../platform/database/index.js';

/** How far a piece of work has come. The pipeline gives it its shape; tasks that continue one another share it. */
export async function readProgress<Progress>(db: Database, workId: string): Promise<Progress | null> {
  const row = await db.selectFrom('task_work').select('progress').where('work_id', '=', workId).executeTakeFirst();
  return row ? JSON.parse(row.progress) : null;
}

export async function writeProgress(
  trx: Database,
  workId: string,
  repositoryId: string,
  progress: object,
): Promise<void> {
  const changes = { progress: JSON.stringify(progress), updated_at: Date.now() };
  await trx
    .insertInto('task_work')
    .values({ work_id: workId, repository_id: repositoryId, ...changes })
    .onConflict((conflict) => conflict.column('work_id').doUpdateSet(changes))
    .execute();
}

export async function deleteProgress(trx: Database, workId: string): Promise<void> {
  await trx.deleteFrom('task_work').where('work_id', '=', workId).execute();
}

/** Leaves out work that waits for a person's answer, however long that takes. */
export async function workUntouchedSince(db: Database, time: number): Promise<string[]> {
  const awaitingInput = db
    .selectFrom('tasks')
    .select('work_id')
    .where('outcome', '=', 'needs_input')
    .where('replaced_by', 'is', null)
    .where('item_id', 'not in', db.selectFrom('work_items').select('uid').where('state', 'in', ['closed', 'merged']));
  const rows = await db
    .selectFrom('task_work')
    .select('work_id')
    .where('updated_at', '<', time)
    .where('work_id', 'not in', awaitingInput)
    .execute();
  return rows.map((row) => row.work_id);
}
