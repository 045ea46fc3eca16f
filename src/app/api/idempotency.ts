import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { PullwrightError } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';

const KEPT_MS = 24 * 60 * 60_000;
const MAX_WAIT_MS = 60_000;
const POLL_MS = 50;

const digestOf = (value: unknown) => createHash('sha256').update(JSON.stringify(value)).digest('hex');

/** Serves a request once for each key. A repeat gets the first answer, and waits for it if it has to. */
export async function answerOnce(db: Database, name: string[], fields: unknown, serve: () => Promise<unknown>) {
  const [key, digest] = [digestOf(name), digestOf(fields)];
  await db
    .deleteFrom('served_requests')
    .where('at', '<', Date.now() - KEPT_MS)
    .execute();
  for (;;) {
    const claim = db.insertInto('served_requests').values({ key, digest, at: Date.now() });
    if (
      await claim
        .onConflict((conflict) => conflict.doNothing())
        .returning('key')
        .executeTakeFirst()
    )
      break;
    const first = await db.selectFrom('served_requests').selectAll().where('key', '=', key).executeTakeFirst();
    if (first && first.digest !== digest)
      throw new PullwrightError('conflict', 'That idempotency key was used for another request; send a new key.');
    if (first?.answer) return JSON.parse(first.answer);
    // The process that served it may have died before or after it started the work.
    if (first && Date.now() > first.at + MAX_WAIT_MS)
      throw new PullwrightError(
        'conflict',
        'This was sent before and got no answer; look whether it has started, and if not, ask again.',
      );
    await sleep(POLL_MS);
  }
  const answer = await serve().catch(async (error) => {
    await db.deleteFrom('served_requests').where('key', '=', key).execute();
    throw error;
  });
  await db
    .updateTable('served_requests')
    .set({ answer: JSON.stringify(answer) })
    .where('key', '=', key)
    .execute();
  return answer;
}
