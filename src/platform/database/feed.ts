import type { Selectable } from 'kysely';
import type { Database } from './database.js';
import type { Tables } from './schema.js';

type Feed = 'task_events' | 'inbox';

export async function endOfFeed(db: Database, table: Feed): Promise<number> {
  const last = await db.selectFrom(table).select('id').orderBy('id', 'desc').limit(1).executeTakeFirst();
  return last?.id ?? 0;
}

/** The rows after an id. A reader misses none, because writers take turns and so commit ids in order. */
export async function readFeed<Table extends Feed>(db: Database, table: Table, after: number, limit: number) {
  const query = db
    .selectFrom(table as Feed)
    .selectAll()
    .where('id', '>', after);
  return (await query.orderBy('id').limit(limit).execute()) as unknown as Selectable<Tables[Table]>[];
}
