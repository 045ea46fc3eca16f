import type { Issue, LabelEvent, Tracker } from '../../adapters/trackers/index.js';
import type { CancelReason } from '../../contract/index.js';
import { FORGE_CLOCK_STEP_MS, hasLabel, sameLabel } from '../../engine/intake/index.js';
import type { Task } from '../../engine/tasks/index.js';
import { applicationOf, isByLabel } from './input.js';

/** Why the issue, as it is now, no longer asks for this task. */
export function withdrawalReason(task: Task, issue: Issue | null, events: LabelEvent[]): CancelReason | null {
  if (!issue?.open) {
    // Once the commit is pushed its pull request may exist, and may be what closed the issue.
    return task.pullRequest || task.commit ? null : 'cancelled_issue_closed';
  }
  const { assigneeId } = task.input;
  if (assigneeId !== undefined && !issue.assignees.some(({ id }) => id === assigneeId)) {
    // The label may have come with the assignment, and have been redundant then.
    return hasLabel(issue, task.triggerLabel ?? '') ? null : 'cancelled_unassigned';
  }
  if (task.triggerLabel === null || !isByLabel(task)) return null;
  const stillApplied = hasLabel(issue, task.triggerLabel) && !wasReapplied(task, task.triggerLabel, events);
  return stillApplied ? null : 'cancelled_label_removed';
}

/** The same, from a fresh read of the tracker. */
export async function currentWithdrawal(task: Task, tracker: Tracker | null): Promise<CancelReason | null> {
  if (task.issueKey === null || !tracker) return null;
  const issue = await tracker.issue(task.issueKey);
  return withdrawalReason(task, issue, issue?.open ? await tracker.labelEvents(task.issueKey) : []);
}

function wasReapplied(task: Task, trigger: string, events: LabelEvent[]): boolean {
  const eventId = applicationOf(task)?.eventId;
  const own = events.findIndex((event) => event.id === eventId);
  if (own < 0) return false;
  // A person may retry the task of an older application: only what happened since then withdraws it.
  const since = task.replacesTaskId ? Date.parse(task.createdAt) - FORGE_CLOCK_STEP_MS : 0;
  return events.slice(own + 1).some((event) => event.added && event.at > since && sameLabel(event.label, trigger));
}
