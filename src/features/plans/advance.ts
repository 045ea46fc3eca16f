import type { Updateable } from 'kysely';
import type { PullRequests } from '../../adapters/forges/index.js';
import type { Tracker } from '../../adapters/trackers/index.js';
import {
  type DraftIssue,
  inDependencyOrder,
  isSettled,
  issueReference,
  PullwrightError,
} from '../../contract/index.js';
import { type Database, inTransaction, type Tables } from '../../platform/database/index.js';
import { ISSUE_JOB } from '../issues/index.js';
import { effectiveDependencies } from './dependencies.js';
import { taskFields } from './drafting.js';
import { issueStateOf, pullStates } from './issue-state.js';
import { draftOf, type IssueRow, issueRows, issueTasks, type PlanRow, planRow, updateWhile } from './rows.js';
import type { PlanParts } from './types.js';
import { wordIssue } from './wording.js';

/** Compares an approved plan with the forge and with its tasks, and does what is due. Any step can be repeated. */
export async function advance(
  parts: PlanParts,
  plan: PlanRow,
  itemId: string,
  mayGoOn: () => Promise<boolean>,
): Promise<void> {
  const repository = await parts.repos.get(plan.repository_id);
  const pullRequests = repository.watched && parts.repos.forge(repository).pullRequests;
  const tracker = repository.watched && parts.repos.tracker(repository);
  if (!tracker || !pullRequests) {
    throw new PullwrightError('not_found', `${plan.repository} is no longer watched; add it again.`);
  }
  if (!(await createIssues(parts, plan, tracker, mayGoOn))) return;
  await follow(parts, plan, pullRequests);
  await startWhatIsReady(parts, plan, itemId);
}

function wording(plan: PlanRow, issue: DraftIssue, rows: IssueRow[]) {
  const needs = rows.flatMap(({ key, issue_key }) => (issue.dependsOn.includes(key) ? (issue_key ?? []) : []));
  needs.sort((one, other) => one.localeCompare(other, 'en', { numeric: true }));
  return wordIssue(issue, { planTitle: plan.title, needs });
}

/** In dependency order, so that each can name those that it needs. False while some are still missing. */
async function createIssues(parts: PlanParts, plan: PlanRow, tracker: Tracker, mayGoOn: () => Promise<boolean>) {
  const { db, redactor } = parts;
  const rows = await issueRows(db, plan.id);
  for (const [place, issue] of inDependencyOrder(draftOf(plan)).entries()) {
    const row = rows.find(({ key }) => key === issue.key);
    if (!row || row.issue_key !== null || row.state === 'skipped') continue;
    if (!(await mayGoOn()) || (await planRow(db, plan.id)).status !== 'running') return false;
    const shown = { ...plan, title: redactor.redact(plan.title) };
    const { title, body } = wording(shown, redactor.redactDeep(issue), rows);
    const marker = `plan-${plan.correlation_id}-${place + 1}`;
    const { key, url } = await tracker.ensureIssue(marker, { title, body, labels: [] }, plan.approved_at ?? 0);
    await issueUpdate(db, row, { issue_key: key, url }).execute();
    row.issue_key = key;
  }
  return true;
}

const issueUpdate = (db: Database, { plan_id, key }: IssueRow, changes: Updateable<Tables['plan_issues']>) =>
  db
    .updateTable('plan_issues')
    .set(changes)
    .where((row) => row.and({ plan_id, key }));

async function follow({ db, tasks, inbox }: PlanParts, plan: PlanRow, pullRequests: PullRequests): Promise<void> {
  const stateOfPull = pullStates(pullRequests);
  for (const row of await issueRows(db, plan.id)) {
    if (row.issue_key === null || isSettled(row.state)) continue;
    const found = await issueStateOf(await tasks.list(issueTasks(plan, row.issue_key)), stateOfPull);
    if (!found) continue;
    const { state, task, problem } = found;
    const pull = { pull_number: task.pullRequest?.number ?? null, pull_url: task.pullRequest?.url ?? null };
    if (state === row.state && task.id === row.task_id && pull.pull_number === row.pull_number) continue;
    await inTransaction(db, async (trx) => {
      await issueUpdate(trx, row, { state, problem, task_id: task.id, ...pull })
        .where('state', '=', row.state)
        .execute();
      if (!problem) return;
      await inbox.add(trx, {
        key: `plan:${plan.correlation_id}:stuck:${task.id}`,
        severity: 'warning',
        title: `Plan held up by ${issueReference(row.issue_key ?? row.key)}: ${plan.title}`,
        body: `${problem} Retry its task, or run \`pullwright plan skip ${plan.id} ${row.key}\`.`,
        taskId: task.id,
        repositoryId: plan.repository_id,
        path: `/plans/${plan.id}`,
      });
    });
  }
}

function startWhatIsReady(parts: PlanParts, plan: PlanRow, parentId: string): Promise<void> {
  const { db, tasks, inbox } = parts;
  return inTransaction(db, async (trx) => {
    // Holds the status, so that nothing starts once a pause has been answered.
    if (!(await updateWhile(trx, plan.id, ['running'], { status: 'running' }))) return;
    const rows = await issueRows(trx, plan.id);
    const settled = rows.filter(({ state }) => isSettled(state)).map(({ key }) => key);
    const issues = draftOf(plan);
    const isSkipped = (key: string) => rows.some((row) => row.key === key && row.state === 'skipped');
    for (const issue of issues) {
      const row = rows.find(({ key }) => key === issue.key);
      const needs = effectiveDependencies(issues, issue.dependsOn, isSkipped);
      if (row?.state !== 'waiting' || row.issue_key === null || !needs.every((key) => settled.includes(key))) continue;
      const { title, input } = wording(plan, issue, rows);
      const item = { kind: 'issue', key: row.issue_key, parentId } as const;
      const asked = { item, title, input, issueKey: row.issue_key, requestedBy: plan.approved_by ?? undefined };
      const { task } = await tasks.create({ jobType: ISSUE_JOB, ...taskFields(plan), ...asked }, trx);
      await issueUpdate(trx, row, { state: 'working', task_id: task.id }).execute();
    }
    if (settled.length < rows.length) return;
    await updateWhile(trx, plan.id, ['running'], { status: 'done' });
    await inbox.add(trx, {
      key: `plan:${plan.correlation_id}:done`,
      severity: 'info',
      title: `Plan done: ${plan.title}`,
      body: `${rows.filter(({ state }) => state === 'merged').length} of its ${rows.length} issues were merged.`,
      path: `/plans/${plan.id}`,
      repositoryId: plan.repository_id,
    });
  });
}
