import type { ForgeRepository, Issue, LabelEvent } from '../../adapters/forges/index.js';
import type { CancelReason } from '../../contract/index.js';
import type { Task } from '../../engine/tasks/index.js';
import { inputOf } from './input.js';

/** Forges give times in whole seconds. */
export const FORGE_CLOCK_STEP_MS = 1000;

export function sameLabel(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

export function hasLabel(issue: Issue, name: string): boolean {
  return issue.labels.some((label) => sameLabel(label, name));
}

/** Why the issue, as it is now, no longer asks for this task. */
export function withdrawalReason(task: Task, issue: Issue | null, events: LabelEvent[]): CancelReason | null {
  if (!issue?.open) {
    // Once the commit is pushed its pull request may exist, and may be what closed the issue.
    return task.pullRequest || task.commit ? null : 'cancelled_issue_closed';
  }
  if (task.triggerLabel === null) return null;
  const stillApplied = hasLabel(issue, task.triggerLabel) && !wasReapplied(task, task.triggerLabel, events);
  return stillApplied ? null : 'cancelled_label_removed';
}

/** The same, from a fresh read of the forge. */
export async function currentWithdrawal(task: Task, { tracker }: ForgeRepository): Promise<CancelReason | null> {
  if (task.issueNumber === null || !tracker) return null;
  const issue = await tracker.issue(task.issueNumber);
  return withdrawalReason(task, issue, issue?.open ? await tracker.labelEvents(task.issueNumber) : []);
}

function wasReapplied(task: Task, trigger: string, events: LabelEvent[]): boolean {
  const eventId = inputOf(task).application?.eventId;
  const own = events.findIndex((event) => event.id === eventId);
  if (own < 0) return false;
  // A person may retry the task of an older application: only what happened since then withdraws it.
  const since = task.replacesTaskId ? Date.parse(task.createdAt) - FORGE_CLOCK_STEP_MS : 0;
  return events.slice(own + 1).some((event) => event.added && event.at > since && sameLabel(event.label, trigger));
}
