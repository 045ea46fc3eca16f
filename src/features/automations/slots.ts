import { workingRunStates } from '../../contract/index.js';
import type { Topic } from '../../engine/scheduler/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { definitionOf, moveRun } from './rows.js';
import { insertRun } from './runs.js';
import { nextRunAt } from './schedule.js';
import type { AutomationParts } from './types.js';

export const SLOT_TOPIC = 'automation-schedule';

/** One job for each automation that has a schedule. */
export function slotTopic(parts: AutomationParts): Topic {
  const { db } = parts;
  return {
    name: SLOT_TOPIC,
    async recurringKeys() {
      const scheduled = await db.selectFrom('automations').select('id').where('next_run_at', 'is not', null).execute();
      return scheduled.map(({ id }) => String(id));
    },
    run: (key) => inTransaction(db, (trx) => takeSlot(parts, trx, Number(key))),
  };
}

/** Makes the run of a slot that has come, and gives the time of the next. */
async function takeSlot(parts: AutomationParts, trx: Database, id: number): Promise<number | null> {
  const automation = await trx.selectFrom('automations').selectAll().where('id', '=', id).executeTakeFirst();
  if (!automation || automation.next_run_at === null) return null;
  if (automation.next_run_at > Date.now()) return automation.next_run_at;
  const next_run_at = nextRunAt(definitionOf(automation));
  await trx.updateTable('automations').set({ next_run_at }).where('id', '=', id).execute();
  const busy = await trx
    .selectFrom('automation_runs')
    .select('id')
    .where('automation_id', '=', id)
    .where('state', 'in', workingRunStates)
    .executeTakeFirst();
  const run = await insertRun(parts, trx, automation, 'schedule');
  if (run && busy)
    await moveRun(trx, run.id, ['queued'], { state: 'skipped', reason: `Run ${busy.id} had not ended.` });
  return next_run_at;
}
