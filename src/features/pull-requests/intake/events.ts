import { type Database, inTransaction } from '../../../platform/database/index.js';
import { decidedEvents } from '../history.js';
import type { PullKey } from './watched.js';

const DAY_MS = 24 * 60 * 60_000;

/** Records the events and acts on them in one transaction. False when another process has decided them already. */
export function decideOnce(
  db: Database,
  key: PullKey,
  { events, takenFrom = null }: { events: string[]; takenFrom?: string | null },
  act?: (trx: Database) => Promise<unknown>,
): Promise<boolean> {
  return inTransaction(db, async (trx) => {
    const decided = await decidedEvents(trx, key);
    if (events.some((event) => decided.has(event))) return false;
    const rows = events.map((event, index) => ({
      ...key,
      event,
      // A review counts as one request.
      taken_from: index === 0 ? takenFrom : null,
      at: Date.now(),
    }));
    await trx.insertInto('pull_events').values(rows).execute();
    await act?.(trx);
    return true;
  });
}

export async function requestsInLastDay(db: Database, key: PullKey, login: string): Promise<number> {
  const rows = await db
    .selectFrom('pull_events')
    .select('event')
    .where((where) => where.and({ ...key, taken_from: login }))
    .where('at', '>', Date.now() - DAY_MS)
    .execute();
  return rows.length;
}
