import type { Selectable } from 'kysely';
import { type Goal, type GoalDetail, type GoalStatus, PullwrightError } from '../../contract/index.js';
import { type Task, type Tasks, totalUsage } from '../../engine/tasks/index.js';
import type { Database, Tables } from '../../platform/database/index.js';

export type GoalRow = Selectable<Tables['goals']>;

/** A goal as its job sees it. */
export interface GoalState extends Goal {
  task: Task;
  /** What is known to be spent, even where the total is unknown. */
  spentUsd: number;
}

const iso = (time: number) => new Date(time).toISOString();

export const noSuchGoal = (id: number) =>
  new PullwrightError('not_found', `There is no goal ${id}; \`pullwright goal list\` shows them.`);

function statusOf(task: Task, paused: boolean): GoalStatus {
  const { outcome } = task;
  if (outcome === null) return paused ? 'paused' : 'active';
  if (outcome === 'done' || outcome === 'needs_review' || outcome === 'needs_input' || outcome === 'cancelled')
    return outcome;
  return outcome === 'failed' && (task.terminalReason ?? 'secret_detected') === 'secret_detected'
    ? 'failed'
    : 'stopped';
}

/** A goal's status is that of its latest task, so that `task stop` and `task retry` cannot leave the two at odds. */
export async function goalState(db: Database, tasks: Tasks, row: GoalRow): Promise<GoalState> {
  const attempts = await tasks.list({ correlationId: row.correlation_id, jobType: 'processGoal' }, db);
  const [task] = attempts;
  const first = attempts.at(-1);
  if (!task || !first) throw noSuchGoal(row.id);
  const rounds = await db
    .selectFrom('goal_rounds')
    .select((query) => query.fn.max('number').as('count'))
    .where('goal_id', '=', row.id)
    .executeTakeFirst();
  return {
    id: row.id,
    repository: task.repository,
    repositoryId: row.repository_id,
    title: task.title,
    status: statusOf(task, row.paused === 1),
    error: task.error,
    roundCount: rounds?.count ?? 0,
    branch: attempts.find(({ commit }) => commit)?.branch ?? null,
    pullRequest: attempts.find(({ pullRequest }) => pullRequest)?.pullRequest ?? null,
    usage: totalUsage(attempts),
    spentUsd: attempts.reduce((sum, { usage }) => sum + (usage.costUsd ?? 0), 0),
    maxCostUsd: row.max_cost_usd,
    deadline: row.deadline_at === null ? null : iso(row.deadline_at),
    createdBy: first.requestedBy,
    createdAt: first.createdAt,
    task,
  };
}

export async function goalDetail(db: Database, tasks: Tasks, row: GoalRow): Promise<GoalState & GoalDetail> {
  const goal = await goalState(db, tasks, row);
  const rounds = await db
    .selectFrom('goal_rounds')
    .selectAll()
    .where('goal_id', '=', row.id)
    .orderBy('number')
    .execute();
  const messages = await db
    .selectFrom('goal_messages')
    .selectAll()
    .where('goal_id', '=', row.id)
    .orderBy('id')
    .execute();
  return {
    ...goal,
    objective: row.objective,
    rounds: rounds.map(({ number, at, task_id, note, commit_id, proof, said_done }) => ({
      number,
      at: iso(at),
      taskId: task_id,
      note,
      commit: commit_id,
      proof,
      saidDone: said_done === 1,
    })),
    messages: messages.map(({ id, at, author, text, round }) => ({ id, at: iso(at), author, text, round })),
  };
}
