import type { Database } from './database.js';

/** Takes or renews a named lease that one process of the instance holds at a time. */
export async function holdLease(db: Database, name: string, holder: string, durationMs: number): Promise<boolean> {
  const now = Date.now();
  const held = await db
    .insertInto('leases')
    .values({ name, holder, expires_at: now + durationMs })
    .onConflict((conflict) =>
      conflict
        .column('name')
        .doUpdateSet({ holder, expires_at: now + durationMs })
        .where((row) => row.or([row('leases.holder', '=', holder), row('leases.expires_at', '<=', now)])),
    )
    .returning('name')
    .executeTakeFirst();
  return held !== undefined;
}

export async function releaseLease(db: Database, name: string, holder: string): Promise<void> {
  await db.deleteFrom('leases').where('name', '=', name).where('holder', '=', holder).execute();
}
