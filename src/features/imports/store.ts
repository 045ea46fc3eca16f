import { PullwrightError } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import type { List } from './types.js';

export const unknownImport = (id: string) =>
  new PullwrightError('not_found', `There is no import ${id}; preview the list again to get its id.`);

export async function readImport(db: Database, id: string) {
  const row = await db.selectFrom('task_imports').selectAll().where('id', '=', id).executeTakeFirst();
  if (!row) throw unknownImport(id);
  return { ...row, list: row.list === null ? null : (JSON.parse(row.list) as List) };
}

export type StoredImport = Awaited<ReturnType<typeof readImport>>;

/** The first list stays: someone may be looking at its preview. */
export async function saveList(db: Database, id: string, list: List): Promise<void> {
  await db
    .updateTable('task_imports')
    .set({ list: JSON.stringify(list) })
    .where('id', '=', id)
    .where('list', 'is', null)
    .execute();
}

export async function setDraftingTask(db: Database, id: string, taskId: string): Promise<void> {
  await db
    .updateTable('task_imports')
    .set({ task_id: taskId })
    .where('id', '=', id)
    .where('list', 'is', null)
    .execute();
}
