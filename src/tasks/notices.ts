import type { Inbox, Notice } from '../inbox/index.js';
import { isTerminal, type Outcome, outcomeOf } from '../model/index.js';
import type { Task, TaskListener } from './types.js';

const endings: Record<Exclude<Outcome, 'active' | 'answered'>, Pick<Notice, 'severity' | 'title'>> = {
  done: { severity: 'info', title: 'Done' },
  incomplete: { severity: 'warning', title: 'Incomplete' },
  checks_failed: { severity: 'warning', title: 'Checks failed' },
  no_changes: { severity: 'info', title: 'No changes' },
  failed: { severity: 'error', title: 'Failed' },
  cancelled: { severity: 'info', title: 'Cancelled' },
};

const waits: Partial<Record<NonNullable<Task['waitReason']>, string>> = {
  usage_limit: 'Waiting for a usage limit',
  daily_budget: 'Waiting for the daily budget',
  disk: 'Waiting for disk space',
};

/** Tells the inbox how tasks end, and when one waits for something that a person could mend. */
export function notifyInbox(inbox: Inbox): TaskListener {
  return async (trx, task) => {
    const notice = isTerminal(task.state) ? endingNotice(task) : waitNotice(task);
    if (!notice) return;
    await inbox.add(trx, {
      ...notice,
      title: `${notice.title}: ${task.title}`,
      taskId: task.id,
      repositoryId: task.repositoryId,
      terminalReason: task.terminalReason,
    });
  };
}

function endingNotice(task: Task): Notice | null {
  const outcome = outcomeOf(task);
  // An answer is news only once it has become something, such as a plan, and whoever asked for it says so.
  if (outcome === 'active' || outcome === 'answered' || task.pendingReplacement) return null;
  const key = `task:${task.id}:ended`;
  if (task.replacedByTaskId) {
    const body = `${task.error} Attempt ${task.attemptNumber + 1} is task ${task.replacedByTaskId}.`;
    return { key, severity: 'info', title: 'Replacement started', body };
  }
  const result = task.pullRequest?.url ?? (task.commit && `Branch ${task.branch}`);
  return { key, ...endings[outcome], body: [task.error, result].filter(Boolean).join('\n') };
}

function waitNotice(task: Task): Notice | null {
  const title = task.waitReason && waits[task.waitReason];
  if (!title) return null;
  return {
    key: `task:${task.id}:${task.waitReason}`,
    severity: 'warning',
    title,
    body: `It is tried again at ${task.resumesAt}.`,
  };
}
