import type { Database } from '../store/index.js';
import { findRow } from './row.js';

const WINDOW = 20_000;

/** No index finds a part of a title, so one page of a search stops at this task. Undefined when few are left. */
export async function searchWindow(db: Database, before?: string, repositoryIds?: string[]) {
  if (repositoryIds?.length === 0) return undefined;
  let tasks = db.selectFrom('tasks').select(['id', 'uid']).orderBy('id', 'desc').limit(1);
  if (repositoryIds) tasks = tasks.where('repository_id', 'in', repositoryIds);
  const newest = before ? await findRow(db, before) : await tasks.executeTakeFirst();
  return newest && (await tasks.where('id', '<=', newest.id - WINDOW).executeTakeFirst())?.uid;
}
