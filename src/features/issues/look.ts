import type { Issue, LabelEvent } from '../../adapters/forges/index.js';
import { activeStates, type Repository } from '../../contract/index.js';
import { currentApplications, fingerprintOf, forgetSeen, markSeen } from '../../engine/intake/index.js';
import type { Task, Tasks } from '../../engine/tasks/index.js';
import { PullsLook } from '../pull-requests/index.js';
import { standingFor } from '../races/index.js';
import type { IntakeParts } from './parts.js';
import { considerApplication } from './start.js';
import { hasLabel, withdrawalReason } from './withdrawal.js';

export async function activeIssueTasks(tasks: Tasks, repository: Repository, issueNumber?: number): Promise<Task[]> {
  const active = await tasks.list({ repositoryIds: [repository.id], issueNumber, states: activeStates });
  return active.filter(({ jobType }) => jobType === 'processGitHubIssue' || jobType === 'processRaceReview');
}

/**
 * Compares an issue with what is stored, and withdraws, starts or explains. Polls and webhooks both end here, and
 * any number of calls is harmless. A failed read throws before anything is decided. While the issue still has the
 * `settled` fingerprint, its timeline is not read.
 */
export async function lookAt(parts: IntakeParts, repository: Repository, number: number, settled?: string) {
  const { db, repos, tasks, triggers } = parts;
  const forge = repos.forge(repository);
  const { tracker } = forge;
  if (!tracker) return;
  const key = { repository_id: repository.id, number };
  const at = Date.now();
  // Listed first: a task made after the forge was read must not be judged by that older reading.
  const active = await activeIssueTasks(tasks, repository, number);
  const issue = await tracker.issue(number);
  // Pull requests share the issues' numbers and deliveries, but a trigger on one asks for no implementation.
  if (issue?.isPullRequest) return new PullsLook(parts, repository).at(number);

  if (!issue?.open || !triggers.some((trigger) => hasLabel(issue, trigger))) {
    await withdraw(parts, active, issue, []);
    return forgetSeen(db, key);
  }
  if (fingerprintOf(issue) === settled) return withdraw(parts, active, issue, []);

  const events = await tracker.labelEvents(number);
  await withdraw(parts, active, issue, events);
  if (!repository.watched) return;
  const { applications, complete } = currentApplications(issue, events, triggers);
  for (const application of applications) {
    await considerApplication(parts, { repository, forge, tracker, key, application });
  }
  await markSeen(db, key, issue, { at, complete });
}

async function withdraw({ tasks, logger }: IntakeParts, active: Task[], issue: Issue | null, events: LabelEvent[]) {
  for (const { id, correlationId } of active) {
    // It may have published while the forge was being read.
    const reason = withdrawalReason(await standingFor(tasks, await tasks.get(id)), issue, events);
    if (!reason) continue;
    await tasks.cancel(id, reason);
    logger.info({ taskId: id, correlationId, reason }, 'The issue no longer asks for this task');
  }
}
