import type { Database } from '../../platform/database/index.js';
import { newestIn } from './newest.js';
import { findRow } from './row.js';

const WINDOW = 20_000;

/** No index finds a part of a title, so one page of a search stops at this task. Undefined when few are left. */
export async function searchWindow(db: Database, before?: string, repositoryIds?: string[]) {
  const tasks = db.selectFrom('tasks');
  const [newest] = before ? [await findRow(db, before)] : await newestIn(tasks, { repositoryIds }, 1);
  return newest && (await newestIn(tasks.where('id', '<=', newest.id - WINDOW), { repositoryIds }, 1))[0]?.uid;
}
