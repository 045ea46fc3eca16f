import type { DraftIssue } from '../../contract/index.js';
import { createFirstTask, type NewTask, type Task, type WorkRequest } from '../../engine/tasks/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { withInheritedDependencies } from './dependencies.js';
import { draftOf, type PlanRow, requireRevision, requireUpdate } from './rows.js';
import type { PlanParts } from './types.js';

interface PlannerAnswer {
  reply: string;
  title?: string;
  /** Absent when the planner only replied. */
  issues?: DraftIssue[];
}

/** What every task of a plan has in common. */
export function taskFields(plan: PlanRow): Omit<NewTask, 'jobType' | 'item' | 'title' | 'input'> {
  return {
    repository: { id: plan.repository_id, name: plan.repository },
    agent: plan.agent,
    model: plan.model,
    effort: plan.effort,
    baseBranch: plan.base_branch,
    overrides: plan.max_cost_usd ? { maxCostUsd: plan.max_cost_usd } : {},
  };
}

/** A plan before its approval. Either a person or the planner has the draft, so neither overwrites the other. */
export class Drafting {
  constructor(private readonly parts: PlanParts) {}

  /** Gives the plan's id. */
  create(asked: WorkRequest): Promise<number> {
    const { db, tasks } = this.parts;
    return inTransaction(db, async (trx) => {
      const { task, created } = await createFirstTask(
        tasks,
        trx,
        { jobType: 'processPlan', kind: 'plan' },
        {
          ...asked,
          title: `Plan: ${asked.title}`,
        },
      );
      if (created) await trx.insertInto('plans').values(newRow(asked, task)).execute();
      return (await this.ofTask(task, trx)).id;
    });
  }

  ofTask({ correlationId }: Pick<Task, 'correlationId'>, db = this.parts.db): Promise<PlanRow> {
    return db.selectFrom('plans').selectAll().where('correlation_id', '=', correlationId).executeTakeFirstOrThrow();
  }

  edit(
    id: number,
    { revision, title, issues }: { revision?: number; title?: string; issues?: DraftIssue[] },
  ): Promise<void> {
    return inTransaction(this.parts.db, async (trx) => {
      const plan = await requireUpdate(trx, id, ['review'], { error: null });
      requireRevision(plan, revision);
      await requireUpdate(trx, id, ['review'], {
        title,
        draft: issues && JSON.stringify(withInheritedDependencies(draftOf(plan), issues)),
        revision: plan.revision + 1,
        // Going back past an edit would lose it.
        previous_draft: '[]',
        previous_title: null,
      });
    });
  }

  refine(id: number, text: string, author?: string): Promise<void> {
    return inTransaction(this.parts.db, async (trx) => {
      const plan = await requireUpdate(trx, id, ['review'], { status: 'drafting', error: null });
      await trx
        .insertInto('plan_messages')
        .values({ plan_id: id, at: Date.now(), role: 'user', author, text })
        .execute();
      // The repository's index is searched for `request`.
      const input = { request: `${plan.description}\n\n${text}` };
      const asked = {
        item: { kind: 'plan', key: plan.correlation_id } as const,
        title: `Refine plan: ${plan.title}`,
        input,
        correlationId: plan.correlation_id,
        requestedBy: author,
      };
      const { task } = await this.parts.tasks.create({ jobType: 'processPlan', ...taskFields(plan), ...asked }, trx);
      await requireUpdate(trx, id, ['drafting'], { task_id: task.id });
    });
  }

  /** A retry or replacement of the plan's latest task takes the draft over, unless it was approved meanwhile. */
  async continued(trx: Database, task: Task): Promise<void> {
    await trx
      .updateTable('plans')
      .set({ task_id: task.id, status: 'drafting', error: null })
      .where('correlation_id', '=', task.correlationId)
      .where('task_id', '=', task.replacesTaskId)
      .where('status', 'in', ['drafting', 'review'])
      .execute();
  }

  /** In the transaction that ends the task. Without an answer, the draft stays as it was. */
  async finish(trx: Database, task: Task, answer: PlannerAnswer | null): Promise<void> {
    const plan = await trx
      .updateTable('plans')
      .set({ status: 'review', error: answer ? null : task.error })
      .where((row) => row.and({ correlation_id: task.correlationId, task_id: task.id, status: 'drafting' }))
      .returningAll()
      .executeTakeFirst();
    if (!plan || !answer) return;
    const { reply, title, issues } = answer;
    if (issues) {
      const drafts = {
        draft: JSON.stringify(issues),
        previous_draft: plan.draft,
        previous_title: plan.title,
        revision: plan.revision + 1,
      };
      await requireUpdate(trx, plan.id, ['review'], { title, ...drafts });
    }
    const text = reply || 'The draft is ready.';
    await trx.insertInto('plan_messages').values({ plan_id: plan.id, at: Date.now(), role: 'planner', text }).execute();
    await this.parts.inbox.add(trx, {
      key: `plan:${plan.correlation_id}:drafted`,
      severity: 'info',
      title: `Plan ready for review: ${title ?? plan.title}`,
      body: `Read it under Plans, or with \`pullwright plan get ${plan.id}\`.`,
      path: `/plans/${plan.id}`,
      repositoryId: plan.repository_id,
    });
  }
}

function newRow(asked: WorkRequest, task: Task) {
  return {
    correlation_id: task.correlationId,
    repository_id: task.repositoryId,
    repository: task.repository,
    title: asked.title,
    description: asked.request,
    status: 'drafting' as const,
    draft: '[]',
    previous_draft: '[]',
    revision: 0,
    task_id: task.id,
    agent: asked.agent,
    model: asked.model,
    effort: asked.effort,
    base_branch: asked.baseBranch,
    max_cost_usd: asked.maxCostUsd || null,
    created_by: asked.requestedBy,
    created_at: Date.now(),
  };
}
