import type { Database } from '../../platform/database/index.js';

/** When the account's usage limit resets, or null if it is not at its limit. */
export async function pausedUntil(db: Database, accountKey: string): Promise<number | null> {
  const pause = await db
    .selectFrom('account_pauses')
    .select('until')
    .where('account_key', '=', accountKey)
    .where('until', '>', Date.now())
    .executeTakeFirst();
  return pause?.until ?? null;
}

export async function pauseAccount(db: Database, accountKey: string, until: number): Promise<void> {
  await db
    .insertInto('account_pauses')
    .values({ account_key: accountKey, until })
    .onConflict((conflict) =>
      conflict.column('account_key').doUpdateSet({ until }).where('account_pauses.until', '<', until),
    )
    .execute();
}
