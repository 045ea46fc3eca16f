import { isTerminal, type Outcome, outcomeNames, waitSentence } from '../../contract/index.js';
import type { Inbox, Notice } from '../../domain/inbox/index.js';
import type { Task, TaskListener } from './types.js';

const severities: Record<Outcome, Notice['severity']> = {
  done: 'info',
  answered: 'info',
  needs_review: 'warning',
  needs_input: 'warning',
  incomplete: 'warning',
  checks_failed: 'warning',
  no_changes: 'info',
  failed: 'error',
  cancelled: 'info',
};

const MAX_CONCERNS = 5;

const waits: Partial<Record<NonNullable<Task['waitReason']>, string>> = {
  usage_limit: 'Waiting for a usage limit',
  daily_budget: 'Waiting for the daily budget',
};

/** Tells the inbox how tasks end, and when one waits for something that a person could mend. */
export function notifyInbox(inbox: Inbox): TaskListener {
  return async (trx, task) => {
    const notice = isTerminal(task.state) ? endingNotice(task) : waitNotice(task);
    if (!notice || task.itemKind === 'replay') return;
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
  const { outcome, concerns } = task;
  // An answer that was asked for is news only once it has become something, such as a plan, and whoever asked for it says so.
  if (outcome === null || (task.answered && concerns.length === 0) || task.pendingReplacement) return null;
  const key = `task:${task.id}:ended`;
  if (task.replacedByTaskId) {
    const body = `${task.error} Attempt ${task.attemptNumber + 1} takes over.`;
    return { key, severity: 'info', title: 'Replacement started', body };
  }
  const result = task.pullRequest?.url ?? (task.commit && `Branch ${task.branch}`);
  const reasons = concerns.slice(0, MAX_CONCERNS).map(({ message }) => message);
  return {
    key,
    severity: concerns.length > 0 && severities[outcome] === 'info' ? 'warning' : severities[outcome],
    title: outcomeNames[outcome],
    body: [task.error, ...reasons, result].filter(Boolean).join('\n'),
  };
}

function waitNotice(task: Task): Notice | null {
  const title = task.waitReason && waits[task.waitReason];
  if (!title) return null;
  return {
    key: `task:${task.id}:${task.waitReason}`,
    severity: 'warning',
    title,
    body: `${waitSentence(task.waitReason)} It goes on by itself.`,
  };
}
