import type { Issue, LabelEvent, Tracker } from '../../adapters/trackers/index.js';
import { activeStates, type Repository } from '../../contract/index.js';
import {
  changedSince,
  currentApplications,
  eachOf,
  fingerprintOf,
  forgetSeen,
  hasLabel,
  type IntakeParts,
  markChangedThrough,
  markSeen,
  settledFingerprints,
  unsettledIssues,
} from '../../engine/intake/index.js';
import { onIssue } from '../../engine/outbox/index.js';
import type { Task, Tasks } from '../../engine/tasks/index.js';
import { type IssueIntakeParts, takeComments } from './comments.js';
import { assignmentOf, considerApplication } from './start.js';
import { withdrawalReason } from './withdrawal.js';

async function activeIssueTasks(tasks: Tasks, repository: Repository, issueKey?: string): Promise<Task[]> {
  const active = await tasks.list({ repositoryIds: [repository.id], issueKey, states: activeStates });
  return active.filter((task) => task.issueKey !== null);
}

export async function labelledIssues(tracker: Tracker, triggers: string[]): Promise<Issue[]> {
  const issues = new Map<string, Issue>();
  for (const trigger of triggers) {
    for (const issue of await tracker.labelledIssues(trigger)) issues.set(issue.key, issue);
  }
  return [...issues.values()].sort((one, other) => one.key.localeCompare(other.key, 'en', { numeric: true }));
}

/** Compares the issues of active tasks, and those that have changed: any may have a label, a mention or an assignment. */
export async function pollIssues(parts: IssueIntakeParts, repository: Repository, signal?: AbortSignal): Promise<void> {
  const { db } = parts;
  const tracker = parts.repos.tracker(repository);
  if (!tracker) return;
  const settled = await settledFingerprints(db, repository.id);
  const compared = new Set<string>();
  function compare(keys: string[]) {
    const fresh = [...new Set(keys)].filter((key) => !compared.has(key));
    for (const key of fresh) compared.add(key);
    return eachOf(
      fresh.map((key) => () => compareIssue(parts, repository, key, settled.get(onIssue(key)))),
      signal,
    );
  }
  const compareChanged = (issues: Issue[]) =>
    compare(issues.filter((issue) => settled.get(onIssue(issue.key)) !== fingerprintOf(issue)).map(({ key }) => key));

  const active = (await activeIssueTasks(parts.tasks, repository)).flatMap((task) => task.issueKey ?? []);
  let changedThrough = 0;
  await eachOf(
    [
      () => compare(active),
      () => labelledIssues(tracker, parts.triggers).then(compareChanged),
      async () => {
        const since = await changedSince(db, repository);
        const changed = (await tracker.changedIssues(since)).filter(({ updatedAt }) => updatedAt >= since);
        changedThrough = changed.reduce((newest, { updatedAt }) => Math.max(newest, updatedAt), 0);
        await compareChanged(changed);
      },
      async () => compare(await unsettledIssues(db, repository.id)),
    ],
    signal,
  );
  if (!signal?.aborted) await markChangedThrough(db, repository.id, changedThrough);
}

/**
 * Compares an issue with what is stored, and withdraws, starts or explains. Polls and webhooks both end here, and
 * any number of calls is harmless. A failed read throws before anything is decided. While the issue still has the
 * `settled` fingerprint, its timeline is not read. Gives what it read.
 */
export async function compareIssue(parts: IssueIntakeParts, repository: Repository, key: string, settled?: string) {
  const { db, repos, tasks, triggers, workItems } = parts;
  const tracker = repos.tracker(repository);
  if (!tracker) return null;
  const seen = { repository_id: repository.id, subject: onIssue(key) };
  const at = Date.now();
  // Listed first: a task made after the tracker was read must not be judged by that older reading.
  const active = await activeIssueTasks(tasks, repository, key);
  const issue = await tracker.issue(key);
  // A trigger on a pull request asks for no implementation.
  if (issue?.pullNumber) return issue;

  const isSettled = issue !== null && fingerprintOf(issue) === settled;
  const isLabelled = issue?.open && triggers.some((trigger) => hasLabel(issue, trigger));
  const events = isLabelled && !isSettled ? await tracker.labelEvents(key) : [];
  await withdraw(parts, active, issue, events);
  if (isSettled) return issue;

  const item = await workItems.find(repository.id, 'issue', key);
  // It may have been closed, or have lost its label.
  if (item?.state === 'needs_person' && !isLabelled) await workItems.requestReconcile(db, item.id);
  if (!issue) await forgetSeen(db, seen);
  if (!issue || !repository.watched) return issue;

  const { applications, complete } = currentApplications(isLabelled ? issue : { labels: [] }, events, triggers);
  const assignment = issue.open && (await assignmentOf(parts, repository, tracker, issue));
  if (assignment) applications.push(assignment);
  const found = {
    repository,
    forge: repos.forge(repository),
    tracker,
    key: { repository_id: repository.id, issue_key: key },
  };
  for (const application of applications) await considerApplication(parts, { ...found, application });
  await markSeen(db, seen, issue, { at, complete, mustReturn: !(await takeComments(parts, repository, key)) });
  return issue;
}

async function withdraw({ tasks, logger }: IntakeParts, active: Task[], issue: Issue | null, events: LabelEvent[]) {
  for (const { id, correlationId } of active) {
    // It may have published while the tracker was being read.
    const reason = withdrawalReason(await tasks.get(id), issue, events);
    if (!reason) continue;
    await tasks.cancel(id, reason);
    logger.info({ taskId: id, correlationId, reason }, 'The issue no longer asks for this task');
  }
}
