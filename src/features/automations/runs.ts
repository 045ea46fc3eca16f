import { randomUUID } from 'node:crypto';
import {
  type AutomationRun,
  type AutomationRunDetail,
  openRunStates,
  PullwrightError,
  type RunState,
} from '../../contract/index.js';
import { totalUsage } from '../../engine/tasks/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { launch } from './launch.js';
import {
  type AutomationRow,
  definitionOf,
  moveRun,
  ownAutomation,
  ownRun,
  phaseOf,
  type RunRow,
  reconcileRun,
  tasksOfRun,
  toRun,
} from './rows.js';
import { ACTED_EVENT, type AutomationParts } from './types.js';

type Trigger = AutomationRun['trigger'];

/** Undefined when the key was used before. */
export async function insertRun(
  { workItems }: AutomationParts,
  trx: Database,
  automation: AutomationRow,
  trigger: Trigger,
  idempotencyKey?: string,
) {
  const { name, autonomy } = definitionOf(automation);
  const { id: automation_id, owner_id, definition } = automation;
  const asked = { automation_id, owner_id, name, autonomy, definition, trigger, idempotency_key: idempotencyKey };
  const run = await trx
    .insertInto('automation_runs')
    .values({ ...asked, correlation_id: randomUUID(), state: 'queued', due_at: Date.now(), created_at: Date.now() })
    .onConflict((conflict) => conflict.columns(['automation_id', 'idempotency_key']).doNothing())
    .returningAll()
    .executeTakeFirst();
  if (run) await reconcileRun(workItems, trx, run);
  return run;
}

/** What an owner does with runs. */
export class Runs {
  constructor(private readonly parts: AutomationParts) {}

  async trigger(ownerId: string, automationId: number, trigger: Trigger, idempotencyKey?: string) {
    const { db } = this.parts;
    const run = await inTransaction(db, async (trx) =>
      insertRun(this.parts, trx, await ownAutomation(trx, ownerId, automationId), trigger, idempotencyKey),
    );
    if (run) await launch(this.parts, run);
    const earlier = db
      .selectFrom('automation_runs')
      .select('id')
      .where((row) => row.and({ automation_id: automationId, idempotency_key: idempotencyKey }));
    return { id: (run ?? (await earlier.executeTakeFirstOrThrow())).id, created: run !== undefined };
  }

  async list(ownerId: string, automationId: number, { before, limit }: { before?: number; limit: number }) {
    const { db } = this.parts;
    await ownAutomation(db, ownerId, automationId);
    let query = db.selectFrom('automation_runs').selectAll().where('automation_id', '=', automationId);
    if (before) query = query.where('id', '<', before);
    return (await query.orderBy('id', 'desc').limit(limit).execute()).map(toRun);
  }

  async detail(ownerId: string, id: number): Promise<AutomationRunDetail> {
    const { db, tasks } = this.parts;
    const run = await ownRun(db, ownerId, id);
    const own = await tasksOfRun(tasks, db, run);
    const steps = own.map(async (task) => {
      const acted = (await tasks.events(task.id)).filter(({ type }) => type === ACTED_EVENT);
      const text = task.answered ? task.summary : null;
      // A call that is repeated with its idempotency key is recorded twice, and makes one thing.
      const actions = [...new Set(acted.map(({ data }) => String(data.message)))];
      return { phase: phaseOf(task), task, text, actions };
    });
    return { ...toRun(run), name: run.name, usage: totalUsage(own), steps: await Promise.all(steps) };
  }

  async approve(ownerId: string, id: number): Promise<void> {
    await launch(this.parts, await this.decide(ownerId, id, { state: 'report_ready', due_at: Date.now() }));
  }

  async reject(ownerId: string, id: number): Promise<void> {
    await this.decide(ownerId, id, { state: 'rejected' });
  }

  cancel(ownerId: string, id: number): Promise<void> {
    return inTransaction(this.parts.db, async (trx) => this.stop(trx, await ownRun(trx, ownerId, id)));
  }

  async removeAll(trx: Database, automationId: number): Promise<void> {
    const all = trx.selectFrom('automation_runs').selectAll().where('automation_id', '=', automationId);
    for (const run of await all.where('state', 'in', openRunStates).execute()) await this.stop(trx, run);
    await trx.deleteFrom('automation_runs').where('automation_id', '=', automationId).execute();
  }

  private async stop(trx: Database, run: RunRow): Promise<void> {
    const { tasks } = this.parts;
    if (!(await moveRun(trx, run.id, openRunStates, { state: 'cancelled', reason: 'Cancelled by its owner.' }))) return;
    await reconcileRun(this.parts.workItems, trx, run);
    for (const task of await tasksOfRun(tasks, trx, run)) await tasks.cancel(task.id, 'cancelled_by_user', trx);
  }

  private decide(ownerId: string, id: number, decision: { state: RunState; due_at?: number }): Promise<RunRow> {
    return inTransaction(this.parts.db, async (trx) => {
      const run = await ownRun(trx, ownerId, id);
      const decided = await moveRun(trx, id, ['awaiting_approval'], decision);
      if (decided) await reconcileRun(this.parts.workItems, trx, run);
      if (decided) return decided;
      throw new PullwrightError('conflict', `Run ${id} is ${run.state}; only one that awaits approval can be decided.`);
    });
  }
}
