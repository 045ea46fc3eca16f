import { type RunState, workingRunStates } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import { moveRun } from './rows.js';

async function moveAll(trx: Database, from: readonly RunState[], state: RunState, reason: string): Promise<void> {
  const runs = await trx.selectFrom('automation_runs').select('id').where('state', 'in', from).execute();
  for (const { id } of runs) await moveRun(trx, id, from, { state, reason });
}

/** After a restore: what a run did since the export is not on record, so it would do it again. */
export async function withdrawApprovals(trx: Database): Promise<void> {
  const doubt = 'It was restored from an export, and may have acted since';
  await moveAll(trx, ['report_ready', 'awaiting_approval'], 'awaiting_approval', `${doubt}; check before you approve.`);
  await moveAll(trx, ['acting'], 'cancelled', `${doubt}; check that, and start a new run.`);
}

/** For a queue reset. A run that is deferred or between its phases has no task to cancel, and would make one. */
export const cancelWorkingRuns = (trx: Database) => moveAll(trx, workingRunStates, 'cancelled', 'The queue was reset.');
