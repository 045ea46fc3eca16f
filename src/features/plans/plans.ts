import { PullwrightError } from '../../contract/index.js';
import type { ItemKind } from '../../engine/work-items/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { Drafting } from './drafting.js';
import { planKind } from './item.js';
import { draftOf, type IssueRow, issueRows, planRow, requireRevision, requireUpdate } from './rows.js';
import type { PlanParts } from './types.js';
import { planDetail, planSummary, tasksOf } from './view.js';

export const createPlans = (parts: PlanParts) => new Plans(parts);

export class Plans {
  readonly drafting: Drafting;
  readonly kind: ItemKind;

  constructor(private readonly parts: PlanParts) {
    this.drafting = new Drafting(parts);
    this.kind = planKind(parts, this.drafting);
  }

  async list({ repositoryIds, before, limit }: { repositoryIds?: string[]; before?: number; limit: number }) {
    if (repositoryIds?.length === 0) return [];
    let query = this.parts.db.selectFrom('plans').selectAll().orderBy('id', 'desc').limit(limit);
    if (repositoryIds) query = query.where('repository_id', 'in', repositoryIds);
    if (before !== undefined) query = query.where('id', '<', before);
    return Promise.all((await query.execute()).map((row) => planSummary(this.parts, row)));
  }

  async detail(id: number) {
    return planDetail(this.parts, await planRow(this.parts.db, id));
  }

  /** Only records the approval: its work item does the rest, and so finishes it after any crash. Repeating it is harmless. */
  async approve(id: number, revision: number | undefined, approvedBy?: string): Promise<void> {
    const { db, repos } = this.parts;
    const { repository_id, repository } = await planRow(db, id);
    if (!repos.tracker(await repos.get(repository_id))) {
      const problem = `${repository} is a local repository, which has no issues`;
      throw new PullwrightError('invalid_input', `${problem}; start the plan's steps with \`pullwright task create\`.`);
    }
    await this.change(id, async (trx) => {
      const plan = await requireUpdate(trx, id, ['review', 'running', 'paused', 'done'], { repository });
      requireRevision(plan, revision);
      if (plan.status !== 'review') return;
      const issues = draftOf(plan).map(({ key }) => ({ plan_id: id, key, state: 'waiting' as const }));
      if (issues.length === 0) {
        throw new PullwrightError('conflict', `Plan ${id} has no issues yet; refine or edit it first.`);
      }
      await trx.insertInto('plan_issues').values(issues).execute();
      const approval = { approved_by: approvedBy, approved_at: Date.now() };
      await requireUpdate(trx, id, ['review'], { status: 'running', error: null, ...approval });
    });
  }

  async pause(id: number): Promise<void> {
    await this.change(id, (trx) => requireUpdate(trx, id, ['running', 'paused'], { status: 'paused' }));
  }

  async resume(id: number): Promise<void> {
    await this.change(id, (trx) => requireUpdate(trx, id, ['running', 'paused'], { status: 'running', error: null }));
  }

  async cancel(id: number): Promise<void> {
    const { db, tasks } = this.parts;
    const plan = await this.change(id, (trx) =>
      requireUpdate(trx, id, ['drafting', 'review', 'running', 'paused', 'cancelled'], {
        status: 'cancelled',
        error: null,
      }),
    );
    const { planning, implementation } = await tasksOf(this.parts, plan);
    for (const task of [...planning, ...implementation]) await tasks.cancel(task.id, 'cancelled_by_user');
    await db
      .updateTable('plan_issues')
      .set({ state: 'stuck', problem: 'The plan was cancelled.' })
      .where((row) => row.and({ plan_id: id, state: 'working' }))
      .execute();
    await this.giveUp(id, () => true);
  }

  async skip(id: number, key: string): Promise<void> {
    await this.change(id, async (trx) => {
      await requireUpdate(trx, id, ['running', 'paused'], { error: null });
      const issues = await issueRows(trx, id);
      const state = issues.find((issue) => issue.key === key)?.state;
      if (!state) {
        const keys = issues.map((issue) => issue.key).join(', ');
        throw new PullwrightError('not_found', `Plan ${id} has no issue "${key}"; its keys are ${keys}.`);
      }
      if (state === 'working')
        throw new PullwrightError('conflict', `"${key}" is being worked on; stop its task first.`);
      if (state === 'merged') return;
      await trx
        .updateTable('plan_issues')
        .set({ state: 'skipped', problem: null })
        .where((row) => row.and({ plan_id: id, key }))
        .execute();
    });
    await this.giveUp(id, (issue) => issue.key === key);
  }

  /** Whoever gives up on an issue has settled its failure too. One with a pull request still waits for a decision. */
  private async giveUp(id: number, isMeant: (issue: IssueRow) => boolean): Promise<void> {
    const { db, workItems } = this.parts;
    const { repository_id } = await planRow(db, id);
    for (const issue of (await issueRows(db, id)).filter(isMeant)) {
      const item =
        issue.issue_key && !issue.pull_number && (await workItems.find(repository_id, 'issue', issue.issue_key));
      if (item) await workItems.dismiss(item.id);
    }
  }

  /** Makes a change, and has the plan's work item act on it. */
  private change<Result>(id: number, work: (trx: Database) => Promise<Result>): Promise<Result> {
    const { db, workItems } = this.parts;
    return inTransaction(db, async (trx) => {
      const result = await work(trx);
      const { repository_id: repositoryId, correlation_id: key, title } = await planRow(trx, id);
      await workItems.requestReconcile(trx, await workItems.ensure(trx, { kind: 'plan', key, repositoryId, title }));
      return result;
    });
  }
}
