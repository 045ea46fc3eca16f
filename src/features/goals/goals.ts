import { type GoalStatus, isReached, isTerminal, PullwrightError } from '../../contract/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { createFirstTask, requireOpenPull, type Task, type Tasks, type WorkRequest } from '../../engine/tasks/index.js';
import type { WorkItems } from '../../engine/work-items/index.js';
import type { Environment, ValuesOf } from '../../platform/config/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import type { Vault } from '../../platform/secrets/index.js';
import { Conversation } from './conversation.js';
import { limitReached } from './limits.js';
import { type GoalRow, goalDetail, goalState, noSuchGoal } from './records.js';
import { GoalSessions } from './sessions.js';
import { goalsVariables } from './variables.js';

interface GoalParts {
  db: Database;
  vault: Vault;
  tasks: Tasks;
  workItems: WorkItems;
  repos: Repos;
  environment: Environment;
}

export const createGoals = (parts: GoalParts) => new Goals(parts);

export class Goals {
  readonly config: ValuesOf<typeof goalsVariables>;
  readonly conversation: Conversation;
  readonly sessions: GoalSessions;

  constructor(private readonly parts: GoalParts) {
    this.config = parts.environment.read(goalsVariables);
    this.conversation = new Conversation(parts.db);
    this.sessions = new GoalSessions(parts.db, parts.vault, this.config.GOAL_SESSION_LIMIT_MB * 2 ** 20);
  }

  async create(asked: WorkRequest, deadline?: string | null) {
    const { db, tasks } = this.parts;
    const task = await inTransaction(db, async (trx) => {
      const { task, created } = await createFirstTask(tasks, trx, { jobType: 'processGoal', kind: 'goal' }, asked);
      if (!created) return task;
      const limits = { max_cost_usd: asked.maxCostUsd || null, deadline_at: deadline ? future(deadline) : null };
      const goal = { correlation_id: task.correlationId, repository_id: task.repositoryId, objective: asked.request };
      await trx
        .insertInto('goals')
        .values({ ...goal, ...limits })
        .execute();
      return task;
    });
    return this.detail((await this.ofTask(task)).id);
  }

  async list({ repositoryIds, before, limit }: { repositoryIds?: string[]; before?: number; limit: number }) {
    if (repositoryIds?.length === 0) return [];
    const { db, tasks } = this.parts;
    let query = db.selectFrom('goals').selectAll().orderBy('id', 'desc').limit(limit);
    if (repositoryIds) query = query.where('repository_id', 'in', repositoryIds);
    if (before !== undefined) query = query.where('id', '<', before);
    return Promise.all((await query.execute()).map((row) => goalState(db, tasks, row)));
  }

  async get(id: number) {
    return goalState(this.parts.db, this.parts.tasks, await this.row(id));
  }

  async detail(id: number) {
    return goalDetail(this.parts.db, this.parts.tasks, await this.row(id));
  }

  async ofTask({ correlationId }: Pick<Task, 'correlationId'>, db = this.parts.db) {
    const row = db.selectFrom('goals').selectAll().where('correlation_id', '=', correlationId);
    return goalState(db, this.parts.tasks, await row.executeTakeFirstOrThrow());
  }

  async send(id: number, message: Parameters<Conversation['add']>[1]): Promise<void> {
    await this.unfinished(id);
    await this.conversation.add(id, message);
  }

  async pause(id: number): Promise<void> {
    const { task, status } = await this.get(id);
    if (isTerminal(task.state))
      throw new PullwrightError('conflict', `Goal ${id} is ${status.replace('_', ' ')}, so there is nothing to pause.`);
    await this.update(id, { paused: 1 });
  }

  async resume(id: number, options: { maxCostUsd?: number | null; deadline?: string | null; requestedBy?: string }) {
    const { tasks, repos } = this.parts;
    const goal = await this.unfinished(id);
    const ended = isTerminal(goal.task.state);
    if (ended) await requireOpenPull(tasks, repos.forge(await repos.get(goal.repositoryId)), goal.task);
    if (options.maxCostUsd && !ended) {
      throw new PullwrightError(
        'conflict',
        `The budget of goal ${id} is fixed until it stops; cancel it, then resume it.`,
      );
    }
    const maxCostUsd = options.maxCostUsd || goal.maxCostUsd;
    const deadline = options.deadline ?? goal.deadline;
    const limit = limitReached({ ...goal, maxCostUsd, deadline });
    if (limit) throw new PullwrightError('conflict', limit.message);

    await this.update(id, { paused: 0, max_cost_usd: maxCostUsd, deadline_at: deadline ? Date.parse(deadline) : null });
    await this.parts.workItems.requestReconcile(this.parts.db, goal.task.workItemId);
    if (!ended) return goal.task.waitReason === 'job' ? tasks.wake(goal.task.id) : undefined;
    const remaining = maxCostUsd === null ? undefined : maxCostUsd - goal.spentUsd;
    await tasks.retry(goal.task.id, { maxCostUsd: remaining, requestedBy: options.requestedBy });
  }

  async cancel(id: number): Promise<void> {
    await this.parts.tasks.cancel((await this.get(id)).task.id, 'cancelled_by_user');
  }

  /** In the transaction that ends its task. A later task must not start out paused. */
  async ended(trx: Database, { id, status }: { id: number; status: GoalStatus }): Promise<void> {
    if (isReached(status)) await this.sessions.keep(id, null, trx);
    await this.update(id, { paused: 0 }, trx);
  }

  private async unfinished(id: number) {
    const goal = await this.get(id);
    if (!isReached(goal.status)) return goal;
    throw new PullwrightError('conflict', `Goal ${id} is done; comment on its pull request, or start another goal.`);
  }

  private async row(id: number): Promise<GoalRow> {
    const row = await this.parts.db.selectFrom('goals').selectAll().where('id', '=', id).executeTakeFirst();
    if (!row) throw noSuchGoal(id);
    return row;
  }

  private async update(id: number, changes: Partial<GoalRow>, db = this.parts.db): Promise<void> {
    await db.updateTable('goals').set(changes).where('id', '=', id).execute();
  }
}

function future(deadline: string): number {
  if (Date.parse(deadline) > Date.now()) return Date.parse(deadline);
  throw new PullwrightError('invalid_input', `The deadline ${deadline} has already passed; give a later one.`);
}
