import { isSettled, issueLink, type Plan, type PlanDetail, type PlanIssue } from '../../contract/index.js';
import { totalUsage } from '../../engine/tasks/index.js';
import { ISSUE_JOB } from '../issues/index.js';
import { draftOf, type IssueRow, issueRows, issueTasks, type PlanRow } from './rows.js';
import type { PlanParts } from './types.js';

const TASKS_IN_ESTIMATE = 30;

const iso = (time: number) => new Date(time).toISOString();
const link = (number?: number | null, url?: string | null) => (number && url ? { number, url } : null);

function issuesOf(plan: PlanRow, rows: IssueRow[]): PlanIssue[] {
  return draftOf(plan).map((issue) => {
    const row = rows.find(({ key }) => key === issue.key);
    return {
      ...issue,
      state: row?.state ?? 'draft',
      problem: row?.problem ?? null,
      issue: issueLink(row?.issue_key, row?.url),
      taskId: row?.task_id ?? null,
      pullRequest: link(row?.pull_number, row?.pull_url),
    };
  });
}

export async function planSummary({ db }: PlanParts, plan: PlanRow): Promise<Plan & Pick<PlanDetail, 'issues'>> {
  const issues = issuesOf(plan, await issueRows(db, plan.id));
  return {
    id: plan.id,
    repository: plan.repository,
    repositoryId: plan.repository_id,
    title: plan.title,
    status: plan.status,
    error: plan.error,
    revision: plan.revision,
    agent: plan.agent,
    model: plan.model,
    baseBranch: plan.base_branch,
    maxCostUsd: plan.max_cost_usd,
    taskId: plan.task_id,
    issues,
    progress: {
      total: issues.length,
      settled: issues.filter(({ state }) => isSettled(state)).length,
      stuck: issues.filter(({ state }) => state === 'stuck').length,
    },
    createdBy: plan.created_by,
    createdAt: iso(plan.created_at),
    approvedAt: plan.approved_at === null ? null : iso(plan.approved_at),
  };
}

export async function planDetail(parts: PlanParts, plan: PlanRow): Promise<PlanDetail> {
  const summary = await planSummary(parts, plan);
  const messages = await parts.db
    .selectFrom('plan_messages')
    .selectAll()
    .where('plan_id', '=', plan.id)
    .orderBy('id')
    .execute();
  const { planning, implementation } = await tasksOf(parts, plan);
  const each = await usualCost(parts, plan);
  return {
    ...summary,
    description: plan.description,
    usage: { planning: totalUsage(planning), implementation: totalUsage(implementation) },
    previousIssues: JSON.parse(plan.previous_draft),
    previousTitle: plan.previous_title,
    messages: messages.map(({ at, role, author, text }) => ({ at: iso(at), role, author, text })),
    estimatedCostUsd: each === null ? null : each * summary.issues.length,
  };
}

export async function tasksOf({ db, tasks }: PlanParts, plan: PlanRow) {
  const implementation = [];
  for (const { issue_key } of await issueRows(db, plan.id)) {
    if (issue_key !== null) implementation.push(...(await tasks.list(issueTasks(plan, issue_key))));
  }
  return { planning: await tasks.list({ correlationId: plan.correlation_id }), implementation };
}

/** The mean of what this agent's latest finished issues cost here. */
async function usualCost({ tasks }: PlanParts, { repository_id, agent }: PlanRow): Promise<number | null> {
  const filter = { repositoryIds: [repository_id], agent, limit: TASKS_IN_ESTIMATE };
  const latest = await tasks.list({ ...filter, jobType: ISSUE_JOB, states: ['completed'] });
  const finished = latest.filter(({ outcome }) => outcome === 'done' || outcome === 'needs_review');
  const costs = finished.flatMap(({ usage }) => usage.costUsd ?? []);
  return costs.length === 0 ? null : costs.reduce((sum, cost) => sum + cost, 0) / costs.length;
}
