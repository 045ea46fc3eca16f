import { workingRunStates } from '../../contract/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { launch } from './launch.js';
import { definitionOf, moveRun } from './rows.js';
import { insertRun } from './runs.js';
import { nextRunAt } from './schedule.js';
import type { AutomationParts } from './types.js';

/** Starts what is due. Every worker does this, and needs no lease: each step is a conditional write. */
export async function startWhatIsDue(parts: AutomationParts): Promise<void> {
  const { db } = parts;
  for (const { id } of await db
    .selectFrom('automations')
    .select('id')
    .where('next_run_at', '<=', Date.now())
    .execute()) {
    await inTransaction(db, (trx) => takeSlot(trx, id));
  }
  for (const run of await db.selectFrom('automation_runs').selectAll().where('due_at', '<=', Date.now()).execute()) {
    await launch(parts, run);
  }
}

async function takeSlot(trx: Database, id: number): Promise<void> {
  const automation = await trx
    .updateTable('automations')
    .set({ next_run_at: null })
    .where('id', '=', id)
    .where('next_run_at', '<=', Date.now())
    .returningAll()
    .executeTakeFirst();
  if (!automation) return;
  const next_run_at = nextRunAt(definitionOf(automation));
  await trx.updateTable('automations').set({ next_run_at }).where('id', '=', id).execute();
  const busy = await trx
    .selectFrom('automation_runs')
    .select('id')
    .where('automation_id', '=', id)
    .where('state', 'in', workingRunStates)
    .executeTakeFirst();
  const run = await insertRun(trx, automation, 'schedule');
  if (run && busy)
    await moveRun(trx, run.id, ['queued'], { state: 'skipped', reason: `Run ${busy.id} had not ended.` });
}
