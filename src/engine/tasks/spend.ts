import type { Database } from '../../platform/database/index.js';
import type { TaskRow } from './row.js';

const DAY_MS = 86_400_000;
/** Sums of decimal prices miss a cap by this much, which must not buy one more request. */
const ROUNDING_ERROR = 1e-9;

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
  return remaining <= ROUNDING_ERROR ? 0 : remaining;
}

export async function reservedByOthers(db: Database, taskId: string): Promise<number> {
  const others = await db
    .selectFrom('task_queue')
    .select('reserved_usd')
    .where('status', '=', 'active')
    .where('lease_until', '>', Date.now())
    .where('task_id', '!=', taskId)
    .execute();
  return others.reduce((sum, row) => sum + row.reserved_usd, 0);
}

/** A request that may pass the cap goes only when no other is in flight, so a cap is passed by one request at most. */
export function hasRoomFor(usd: number, inFlightUsd: number, remainingUsd: number): boolean {
  return remainingUsd > ROUNDING_ERROR && (inFlightUsd === 0 || inFlightUsd + usd <= remainingUsd);
}
