import type { Selectable, Updateable } from 'kysely';
import { type DraftIssue, type PlanStatus, PullwrightError, StaleRevision } from '../../contract/index.js';
import type { TaskFilter } from '../../engine/tasks/index.js';
import type { Database, Tables } from '../../platform/database/index.js';
import { ISSUE_JOB } from '../issues/index.js';

export type PlanRow = Selectable<Tables['plans']>;
export type IssueRow = Selectable<Tables['plan_issues']>;

export const draftOf = (plan: PlanRow): DraftIssue[] => JSON.parse(plan.draft);

export async function planRow(db: Database, id: number): Promise<PlanRow> {
  const row = await db.selectFrom('plans').selectAll().where('id', '=', id).executeTakeFirst();
  if (row) return row;
  throw new PullwrightError('not_found', `There is no plan ${id}; \`pullwright plan list\` shows them.`);
}

export function issueRows(db: Database, planId: number): Promise<IssueRow[]> {
  return db.selectFrom('plan_issues').selectAll().where('plan_id', '=', planId).execute();
}

/** Retries count, and so does a task that someone started by labelling the issue. */
export function issueTasks(plan: PlanRow, issueKey: string): TaskFilter {
  return { repositoryIds: [plan.repository_id], issueKey, jobType: ISSUE_JOB };
}

/** Changes a plan only while it has one of these statuses; in a transaction, it then keeps that status until the commit. */
export function updateWhile(db: Database, id: number, statuses: PlanStatus[], changes: Updateable<Tables['plans']>) {
  return db
    .updateTable('plans')
    .set(changes)
    .where('id', '=', id)
    .where('status', 'in', statuses)
    .returningAll()
    .executeTakeFirst();
}

const refusals: Record<PlanStatus, string> = {
  drafting: 'is being drafted; wait for the planner, or stop its task',
  review: 'is still a draft; approve it first',
  running: 'is already approved; its issues can be changed on the forge',
  paused: 'is already approved; its issues can be changed on the forge',
  done: 'is done; start another',
  cancelled: 'was cancelled; start another',
};

/** As `updateWhile`, but any other status is a `conflict`. */
export async function requireUpdate(...[db, id, ...rest]: Parameters<typeof updateWhile>): Promise<PlanRow> {
  const row = await updateWhile(db, id, ...rest);
  if (row) return row;
  throw new PullwrightError('conflict', `Plan ${id} ${refusals[(await planRow(db, id)).status]}.`);
}

/** Throws where the draft is no longer the one that the caller saw. */
export function requireRevision(plan: PlanRow, seen: number | undefined): void {
  if (seen === undefined || seen === plan.revision) return;
  throw new StaleRevision(`Plan ${plan.id} has changed since revision ${seen}; read it again first.`);
}
