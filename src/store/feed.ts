import type { Selectable } from 'kysely';
import type { Database } from './database.js';
import type { Tables } from './schema.js';

type Feed = 'task_events' | 'inbox';

const SETTLE_MS = 2000;

export async function endOfFeed(db: Database, table: Feed): Promise<number> {
  const last = await db.selectFrom(table).select('id').orderBy('id', 'desc').limit(1).executeTakeFirst();
  return last?.id ?? 0;
}

/**
 * The rows after an id, for a reader that must miss none. PostgreSQL hands out ids before transactions commit, so
 * a gap may yet be filled: the rows behind one are held back until it is old enough to be a rollback's.
 */
export async function readFeed<Table extends Feed>(db: Database, table: Table, after: number, limit: number) {
  const query = db
    .selectFrom(table as Feed)
    .selectAll()
    .where('id', '>', after);
  const rows = await query.orderBy('id').limit(limit).execute();
  const unsettled = rows.findIndex(
    (row, index) => row.id !== (rows[index - 1]?.id ?? after) + 1 && Date.now() - row.at < SETTLE_MS,
  );
  return (unsettled < 0 ? rows : rows.slice(0, unsettled)) as unknown as Selectable<Tables[Table]>[];
}
