import { issueNumberOf } from '../../contract/index.js';
import { type ForgeSubject, type ForgeWrite, type Outbox, onIssue, onPull } from '../../engine/outbox/index.js';
import { type LabelState, proofStatus, stateLabels, statesOf, type TaskUrl } from '../../engine/reports/index.js';
import type { Task, Tasks } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';
import { applicationOf } from './input.js';
import { statusComment } from './status-comment.js';

export interface AnnounceParts {
  tasks: Tasks;
  outbox: Outbox;
  taskUrl: TaskUrl;
}

/** How the tasks of one application of a label are shown. A race has its own way. */
export interface Presentation {
  /** A sentence for the status comment of this attempt; false where it has no comment. */
  note(latest: Task, siblings: Task[]): Promise<string | null | false>;
  states(siblings: Task[]): Promise<LabelState[]>;
}

const PLAIN: Presentation = { note: async () => null, states: async (siblings) => statesOf(siblings) };

/** Says what should be on the forge now. The outbox drops what it has already been asked for. */
export async function announce(parts: AnnounceParts, trx: Database, task: Task, shown = PLAIN): Promise<void> {
  const { repositoryId, issueKey, pullRequest, triggerLabel, correlationId } = task;
  const enqueue = async (subject: ForgeSubject, write: ForgeWrite | null, topic?: string) => {
    if (write) await parts.outbox.add(trx, { repositoryId, subject, taskId: task.id, write, topic });
  };

  const isOffForge = issueKey !== null && issueNumberOf(issueKey) === null;

  if (pullRequest && task.commit && task.state === 'completed') {
    // On the forge, a name from another tracker may be someone else's.
    const login = !isOffForge && applicationOf(task)?.by;
    await enqueue(onPull(pullRequest.number), proofStatus(task, parts.taskUrl(task.id)), 'proof');
    await enqueue(onPull(pullRequest.number), login ? { kind: 'request_review', login } : null, 'reviewer');
  }
  if (issueKey === null) return;
  if (isOffForge && pullRequest) {
    const { number, url } = pullRequest;
    await enqueue(onIssue(issueKey), { kind: 'link', url, title: `Pull request #${number}` }, `link:${number}`);
  }

  const ofIssue = (await parts.tasks.list({ repositoryIds: [repositoryId], issueKey }, trx)).toReversed();
  const siblings = ofIssue.filter((other) => other.correlationId === correlationId);
  const attempts = siblings.filter((other) => other.lineageRootId === task.lineageRootId);
  const latest = attempts.at(-1) ?? task;
  const note = !latest.pendingReplacement && !latest.replacedByTaskId && (await shown.note(latest, siblings));
  if (note !== false) {
    const body = statusComment(latest, attempts, parts.taskUrl, note);
    await enqueue(onIssue(issueKey), { kind: 'comment', marker: `status-${task.lineageRootId}`, body });
  }

  // The labels belong to the newest application of the trigger.
  const ofTrigger = ofIssue.filter((other) => other.triggerLabel === triggerLabel);
  const newest = [...new Set(ofTrigger.map((other) => other.correlationId))].at(-1);
  if (triggerLabel === null || newest !== correlationId) return;
  await enqueue(onIssue(issueKey), stateLabels(triggerLabel, await shown.states(siblings)), `labels:${correlationId}`);
}
