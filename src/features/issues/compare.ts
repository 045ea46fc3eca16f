import type { Issue, LabelEvent, Tracker } from '../../adapters/trackers/index.js';
import { activeStates, type Repository } from '../../contract/index.js';
import {
  currentApplications,
  eachOf,
  fingerprintOf,
  forgetSeen,
  hasLabel,
  type IntakeParts,
  markSeen,
  settledFingerprints,
} from '../../engine/intake/index.js';
import { onIssue } from '../../engine/outbox/index.js';
import type { Task, Tasks } from '../../engine/tasks/index.js';
import { considerApplication } from './start.js';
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

/** Compares the issues of active tasks, and the labelled ones that have changed. */
export async function pollIssues(parts: IntakeParts, repository: Repository, signal?: AbortSignal): Promise<void> {
  const tracker = parts.repos.tracker(repository);
  if (!tracker) return;
  const settled = await settledFingerprints(parts.db, repository.id);
  const compare = (key: string) => () => compareIssue(parts, repository, key, settled.get(onIssue(key)));
  const active = new Set((await activeIssueTasks(parts.tasks, repository)).flatMap((task) => task.issueKey ?? []));
  async function compareChanged(labelled: Issue[]) {
    const hasChanged = (issue: Issue) => settled.get(onIssue(issue.key)) !== fingerprintOf(issue);
    const changed = labelled.filter((issue) => !active.has(issue.key) && hasChanged(issue));
    await eachOf(
      changed.map(({ key }) => compare(key)),
      signal,
    );
  }
  await eachOf(
    [...[...active].map(compare), () => labelledIssues(tracker, parts.triggers).then(compareChanged)],
    signal,
  );
}

/**
 * Compares an issue with what is stored, and withdraws, starts or explains. Polls and webhooks both end here, and
 * any number of calls is harmless. A failed read throws before anything is decided. While the issue still has the
 * `settled` fingerprint, its timeline is not read. Gives what it read.
 */
export async function compareIssue(parts: IntakeParts, repository: Repository, key: string, settled?: string) {
  const { db, repos, tasks, triggers } = parts;
  const tracker = repos.tracker(repository);
  if (!tracker) return null;
  const seen = { repository_id: repository.id, subject: onIssue(key) };
  const at = Date.now();
  // Listed first: a task made after the tracker was read must not be judged by that older reading.
  const active = await activeIssueTasks(tasks, repository, key);
  const issue = await tracker.issue(key);
  // A trigger on a pull request asks for no implementation.
  if (issue?.pullNumber) return issue;

  if (!issue?.open || !triggers.some((trigger) => hasLabel(issue, trigger))) {
    await withdraw(parts, active, issue, []);
    await forgetSeen(db, seen);
    return issue;
  }
  const isSettled = fingerprintOf(issue) === settled;
  const events = isSettled ? [] : await tracker.labelEvents(key);
  await withdraw(parts, active, issue, events);
  if (isSettled || !repository.watched) return issue;
  const { applications, complete } = currentApplications(issue, events, triggers);
  const found = {
    repository,
    forge: repos.forge(repository),
    tracker,
    key: { repository_id: repository.id, issue_key: key },
  };
  for (const application of applications) await considerApplication(parts, { ...found, application });
  await markSeen(db, seen, issue, { at, complete });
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
