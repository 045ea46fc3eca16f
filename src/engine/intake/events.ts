import { type Database, inTransaction } from '../../platform/database/index.js';
import type { ForgeSubject } from '../outbox/index.js';

const DAY_MS = 24 * 60 * 60_000;

/** The columns that name an issue or a pull request. */
export interface SubjectKey {
  repository_id: string;
  subject: ForgeSubject;
}

const eventsOf = (db: Database, key: SubjectKey) =>
  db
    .selectFrom('decided_events')
    .select(['event', 'at'])
    .where((where) => where.and(key));

/** The comments and other events that intake has decided on, each with the time. */
export async function decidedEvents(db: Database, key: SubjectKey): Promise<Map<string, number>> {
  return new Map((await eventsOf(db, key).execute()).map(({ event, at }) => [event, at]));
}

/** Records the events and acts on them in one transaction. False when another process has decided them already. */
export function decideOnce(
  db: Database,
  key: SubjectKey,
  { events, takenFrom = null }: { events: string[]; takenFrom?: string | null },
  act?: (trx: Database) => Promise<unknown>,
): Promise<boolean> {
  return inTransaction(db, async (trx) => {
    if (await eventsOf(trx, key).where('event', 'in', events).executeTakeFirst()) return false;
    // A review counts as one request.
    const rows = events.map((event, index) => ({
      ...key,
      event,
      taken_from: index === 0 ? takenFrom : null,
      at: Date.now(),
    }));
    await trx.insertInto('decided_events').values(rows).execute();
    await act?.(trx);
    return true;
  });
}

export async function requestsInLastDay(db: Database, key: SubjectKey, login: string): Promise<number> {
  const taken = eventsOf(db, key).where('taken_from', '=', login);
  return (await taken.where('at', '>', Date.now() - DAY_MS).execute()).length;
}
