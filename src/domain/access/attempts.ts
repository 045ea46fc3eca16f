import { PullwrightError } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';

const FAILURES_A_MINUTE = 10;
const MINUTE_MS = 60_000;

/** An attempt counts from its start and is taken back when it succeeds, so a burst cannot outrun the limit. */
export async function limitFailures<Result>(db: Database, client: string, attempt: () => Promise<Result>) {
  const minute = Math.floor(Date.now() / MINUTE_MS);
  const counted = await db
    .insertInto('sign_in_attempts')
    .values({ client, minute, attempts: 1 })
    .onConflict((conflict) =>
      conflict
        .columns(['client', 'minute'])
        .doUpdateSet((row) => ({ attempts: row('sign_in_attempts.attempts', '+', 1) }))
        .where('sign_in_attempts.attempts', '<', FAILURES_A_MINUTE),
    )
    .returning('attempts')
    .executeTakeFirst();
  if (!counted) {
    const retryAfterMs = (minute + 1) * MINUTE_MS - Date.now();
    throw new PullwrightError('rate_limited', 'Too many sign-ins failed; wait a minute.', { retryAfterMs });
  }
  await db.deleteFrom('sign_in_attempts').where('minute', '<', minute).execute();
  const result = await attempt();
  await db
    .updateTable('sign_in_attempts')
    .set((row) => ({ attempts: row('attempts', '-', 1) }))
    .where('client', '=', client)
    .where('minute', '=', minute)
    .execute();
  return result;
}
