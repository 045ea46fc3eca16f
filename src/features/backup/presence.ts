import { randomUUID } from 'node:crypto';
import { PullwrightError } from '../../contract/index.js';
import { presenceLease } from '../../engine/tasks/index.js';
import { periodically } from '../../platform/async/index.js';
import type { Logger } from '../../platform/config/index.js';
import { type Database, holdLease, releaseLease } from '../../platform/database/index.js';

const PRESENCE_MS = 30_000;
const processLease = (id: string) => `process:${id}`;

/** Tells a restore or a reset, on any machine, that this process uses the database. */
export function announcePresence({ db, logger }: { db: Database; logger: Logger }) {
  const id = randomUUID();
  const renewing = periodically('Renewing the presence', PRESENCE_MS / 3, logger, async () => {
    await holdLease(db, processLease(id), id, PRESENCE_MS);
  });
  return {
    async stop(): Promise<void> {
      await renewing.stop();
      // It expires by itself, so a database that is down must not spoil the stop.
      await releaseLease(db, processLease(id), id).catch(() => {});
    },
  };
}

export async function requireStopped(db: Database): Promise<void> {
  const running = await db
    .selectFrom('leases')
    .select('name')
    .where((row) => row.or([row('name', 'like', processLease('%')), row('name', 'like', presenceLease('%'))]))
    .where('expires_at', '>', Date.now())
    .executeTakeFirst();
  if (!running) return;
  throw new PullwrightError(
    'conflict',
    'The instance is running; stop the service, its workers and any `pullwright run` first (after a crash, wait a minute).',
  );
}
