import type { Selectable, Updateable } from 'kysely';
import { costOf, isTerminal, type Proof, PullwrightError } from '../../contract/index.js';
import type { Database, Tables } from '../../platform/database/index.js';
import type { Lane } from '../queue/index.js';
import type { ReplacementCause, Task, WaitReason } from './types.js';

export type TaskRow = Selectable<Tables['tasks']>;
export type RowChanges = Updateable<Tables['tasks']>;

export const NO_PROOF: Proof = {
  status: 'none',
  checks: [],
  repairRounds: 0,
  tests: null,
  baseFails: null,
  testsFailOnBase: null,
  failingOnBase: [],
  deletedTests: [],
  inferred: null,
  notes: [],
};

const MIN_ID_PREFIX = 4;

const isoTime = (time: number | null) => (time ? new Date(time).toISOString() : null);

export function toTask(row: TaskRow): Task {
  return {
    id: row.uid,
    correlationId: row.correlation_id,
    jobType: row.job_type,
    repository: row.repository,
    repositoryId: row.repository_id,
    workItemId: row.item_id,
    itemKind: row.item_kind,
    workId: row.work_id,
    issueKey: row.issue_key,
    issueNumber: row.issue_number,
    title: row.title,
    agent: row.agent,
    model: row.model,
    baseBranch: row.base_branch,
    state: row.state,
    terminalReason: row.terminal_reason,
    outcome: row.outcome,
    concerns: JSON.parse(row.concerns),
    resumesAt: row.wait_reason ? isoTime(row.run_after) : null,
    branch: row.branch,
    commit: row.commit_id,
    pullRequest:
      row.pull_number === null || row.pull_url === null ? null : { number: row.pull_number, url: row.pull_url },
    incomplete: row.incomplete === 1,
    answered: row.answered === 1,
    summary: row.summary,
    todos: JSON.parse(row.todos),
    outsider: row.outsider,
    proof: row.proof ? JSON.parse(row.proof) : NO_PROOF,
    usage: {
      inputTokens: row.input_tokens,
      outputTokens: row.output_tokens,
      ...costOf(row.cost_usd, {
        estimated: row.cost_estimated === 1 || row.cost_usd > row.billed_usd,
        unmetered: row.cost_unknown === 1,
      }),
    },
    billing: row.billing,
    budgetUsd: row.budget_usd,
    attemptNumber: row.attempt_number,
    replacesTaskId: row.replaces,
    replacedByTaskId: row.replaced_by,
    error: row.error,
    createdAt: new Date(row.created_at).toISOString(),
    startedAt: isoTime(row.started_at),
    finishedAt: isoTime(row.finished_at),
    input: JSON.parse(row.input),
    overrides: JSON.parse(row.overrides),
    effort: row.effort,
    triggerLabel: row.trigger_label,
    targetPullNumber: row.target_pull_number,
    requestedBy: row.requested_by,
    startedBy: row.started_by ?? (row.replaces ? null : row.requested_by),
    lineageRootId: row.lineage_root,
    waitReason: row.wait_reason as WaitReason | null,
    pendingReplacement: row.pending_replacement as ReplacementCause | null,
    notes: JSON.parse(row.notes),
    baseCommit: row.base_commit,
    approvedHosts: JSON.parse(row.approved_hosts),
  };
}

export const isUnderWay = (task: Task) => !isTerminal(task.state) || task.pendingReplacement !== null;

export function laneOfRow({ repository_id, job_type, agent, reserved_for }: TaskRow): Lane {
  const needs = { machineId: null, capacity: null };
  return { repositoryId: repository_id, jobType: job_type, agent, reservedFor: reserved_for, ...needs };
}

export async function findRow(db: Database, id: string): Promise<TaskRow> {
  const prefix = id.trim().toLowerCase();
  const exact = await db.selectFrom('tasks').selectAll().where('uid', '=', prefix).executeTakeFirst();
  if (exact) return exact;
  const isPrefix = prefix.length >= MIN_ID_PREFIX && /^[0-9a-f-]+$/.test(prefix);
  // The range lets the index find it, which LIKE alone does not.
  const near = db.selectFrom('tasks').selectAll().where('uid', '>=', prefix).where('uid', '<', `${prefix}g`);
  const [row, other] = isPrefix ? await near.where('uid', 'like', `${prefix}%`).limit(2).execute() : [];
  if (row && !other) return row;
  throw new PullwrightError(
    'not_found',
    row
      ? `More than one task's id starts with "${id}"; give more of it.`
      : `There is no task "${id}"; \`pullwright task list\` shows the ids.`,
  );
}
