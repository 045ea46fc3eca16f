import type { Database } from '../store/index.js';
import type { TaskRow } from './row.js';

const DAY_MS = 86_400_000;

const today = () => new Date().toISOString().slice(0, 10);

export const startOfNextDay = () => (Math.floor(Date.now() / DAY_MS) + 1) * DAY_MS;

export async function spentToday(db: Database): Promise<number> {
  const row = await db.selectFrom('daily_spend').select('billed_usd').where('day', '=', today()).executeTakeFirst();
  return row?.billed_usd ?? 0;
}

export async function addToDailySpend(trx: Database, usd: number): Promise<void> {
  await trx
    .insertInto('daily_spend')
    .values({ day: today(), billed_usd: usd })
    .onConflict((conflict) =>
      conflict.column('day').doUpdateSet((row) => ({ billed_usd: row('daily_spend.billed_usd', '+', usd) })),
    )
    .execute();
}

/** Null without a cap. The instance's default is about money really paid, so a subscription's use is left out of it. */
export function remainingBudget(row: TaskRow): number | null {
  if (row.budget_usd === null) return null;
  const remaining = row.budget_usd - (row.budget_source === 'instance' ? row.billed_usd : row.cost_usd);
  // Sums of decimal prices miss the cap by a rounding error, which must not buy one more request.
  return remaining < 1e-9 ? 0 : remaining;
}
