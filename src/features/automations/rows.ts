import type { Selectable, Updateable } from 'kysely';
import {
  type AutomationDefinition,
  type AutomationRun,
  isOpenRun,
  PullwrightError,
  type RunPhase,
  type RunState,
} from '../../contract/index.js';
import type { Task, Tasks } from '../../engine/tasks/index.js';
import type { WorkItems } from '../../engine/work-items/index.js';
import type { Database, Tables } from '../../platform/database/index.js';

export type AutomationRow = Selectable<Tables['automations']>;
export type RunRow = Selectable<Tables['automation_runs']>;

export const definitionOf = (row: { definition: string | null }): AutomationDefinition =>
  JSON.parse(row.definition ?? '');

export const phaseOf = (task: Task): RunPhase => (task.input.phase === 'action' ? 'action' : 'report');

export const isoTime = (time: number | null) => (time === null ? null : new Date(time).toISOString());

/** To anyone but its owner, it is not there. */
export async function ownAutomation(db: Database, ownerId: string, id: number): Promise<AutomationRow> {
  const own = db.selectFrom('automations').selectAll().where('owner_id', '=', ownerId);
  const row = await own.where('id', '=', id).executeTakeFirst();
  if (row) return row;
  throw new PullwrightError('not_found', `You have no automation ${id}; \`pullwright automation list\` shows them.`);
}

export async function ownRun(db: Database, ownerId: string, id: number): Promise<RunRow> {
  const own = db.selectFrom('automation_runs').selectAll().where('owner_id', '=', ownerId);
  const row = await own.where('id', '=', id).executeTakeFirst();
  if (row) return row;
  throw new PullwrightError('not_found', `You have no run ${id}; \`pullwright automation runs\` shows them.`);
}

/** Every change of a run's state. Undefined if it is in none of the states `from`. */
export function moveRun(
  db: Database,
  id: number,
  from: readonly RunState[],
  changes: Updateable<Tables['automation_runs']> & { state: RunState },
): Promise<RunRow | undefined> {
  const ending = isOpenRun(changes.state) ? {} : { finished_at: Date.now(), definition: null };
  return db
    .updateTable('automation_runs')
    .set({ due_at: null, reason: null, ...ending, ...changes })
    .where('id', '=', id)
    .where('state', 'in', from)
    .returningAll()
    .executeTakeFirst();
}

/** Has the run's work item act on a change. Gives the item's id. The item belongs to the run's first repository. */
export async function reconcileRun(workItems: WorkItems, trx: Database, run: RunRow): Promise<string> {
  const [repositoryId = ''] = definitionOf(run).repositories;
  const id = await workItems.ensure(trx, {
    kind: 'automation_run',
    key: run.correlation_id,
    repositoryId,
    title: run.name,
    ownerId: run.owner_id,
  });
  await workItems.requestReconcile(trx, id);
  return id;
}

/** Oldest first. A retry is no part of the run: anyone who sees the task can ask for one. */
export async function tasksOfRun(tasks: Tasks, db: Database, run: Pick<RunRow, 'correlation_id'>): Promise<Task[]> {
  const all = await tasks.list({ correlationId: run.correlation_id }, db);
  return all.filter((task) => task.itemKind === 'automation_run' && !task.replacesTaskId).reverse();
}

export function toRun(row: RunRow): AutomationRun {
  const { id, automation_id: definitionId, trigger, autonomy, state, reason } = row;
  const times = { createdAt: new Date(row.created_at).toISOString(), finishedAt: isoTime(row.finished_at) };
  return { id, definitionId, trigger, autonomy, state, reason, ...times };
}
