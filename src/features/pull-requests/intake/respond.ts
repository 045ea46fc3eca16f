import { isTerminal } from '../../../contract/index.js';
import { continuingRetries } from '../../../engine/tasks/index.js';
import type { Database } from '../../../platform/database/index.js';
import { continueLoops } from '../ultrafix.js';
import type { Plan } from './plan.js';
import { switchModel } from './routing.js';
import type { WatchedPull } from './watched.js';

/** Does what was planned, in the transaction that records the request. Gives the reply, if there is one. */
export async function carryOut(watched: WatchedPull, trx: Database, plan: Plan, requestedBy: string) {
  if (plan.switchTo) await switchModel(trx, watched.pullKey, plan.switchTo);
  if (plan.stops && !(await stopAll(watched, trx))) return '**Nothing to stop.** No task is running or queued here.';
  for (const task of plan.tasks) await watched.parts.tasks.create({ ...task, requestedBy }, trx);
  return plan.reply;
}

async function stopAll(watched: WatchedPull, trx: Database): Promise<boolean> {
  const { tasks } = watched.parts;
  // An `/ultrafix` may be between two steps, with none to cancel.
  await continueLoops(tasks, trx, await watched.history(trx));
  const history = await watched.history(trx);
  const all = [...history, ...(await continuingRetries(tasks, history, trx))];
  const active = all.filter((task) => !isTerminal(task.state));
  for (const { id } of active) await tasks.cancel(id, 'cancelled_by_user', trx);
  return active.length > 0;
}
