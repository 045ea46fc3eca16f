import { setImmediate as nextTick } from 'node:timers/promises';
import type { Database } from '../../platform/database/index.js';

const BATCH_SIZE = 1000;

/** Removes the timelines, notices and records of forge writes from before that time. The tasks themselves stay. */
export async function pruneHistory(db: Database, cutoff: number): Promise<void> {
  // Ids grow with time, so the old rows are the first, and a batch with none ends the search.
  for (let after = 0; ; await nextTick()) {
    const first = db.selectFrom('task_events').select(['id', 'at']).where('id', '>', after).orderBy('id');
    const last = (await first.limit(BATCH_SIZE).execute()).findLast(({ at }) => at < cutoff);
    if (!last) break;
    await db
      .deleteFrom('task_events')
      .where('id', '>', after)
      .where('id', '<=', last.id)
      .where('task_id', 'not in', db.selectFrom('task_queue').select('task_id'))
      .execute();
    after = last.id;
  }
  await db.deleteFrom('inbox').where('at', '<', cutoff).execute();
  await db.deleteFrom('inbox_reads').where('item_id', 'not in', db.selectFrom('inbox').select('id')).execute();
  await db.deleteFrom('outbox_topics').where('updated_at', '<', cutoff).execute();
}
