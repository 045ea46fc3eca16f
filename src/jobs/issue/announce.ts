import type { ForgeWrite, Outbox } from '../../outbox/index.js';
import { type Database, lockUntilCommit } from '../../store/index.js';
import type { Task, Tasks } from '../../tasks/index.js';
import type { TaskUrl } from '../shared/format.js';
import { proofStatus } from '../shared/proof.js';
import { inputOf } from './input.js';
import { stateLabels, statesOf } from './labels.js';
import { statusComment } from './status-comment.js';

export interface AnnounceParts {
  tasks: Tasks;
  outbox: Outbox;
  taskUrl: TaskUrl;
}

/** Says what should be on the forge now. The outbox drops what it has already been asked for. */
export async function announce(parts: AnnounceParts, trx: Database, task: Task): Promise<void> {
  const { repositoryId, issueNumber, pullRequest } = task;
  const owe = async (number: number, write: ForgeWrite | null, topic?: string) => {
    if (write) await parts.outbox.add(trx, { repositoryId, number, taskId: task.id, write, topic });
  };

  if (pullRequest && task.commit && task.state === 'completed') {
    const reviewer = inputOf(task).application?.by;
    await owe(pullRequest.number, proofStatus(task.proof, task.commit, parts.taskUrl(task.id)), 'proof');
    await owe(pullRequest.number, reviewer ? { kind: 'request_review', login: reviewer } : null, 'reviewer');
  }
  if (issueNumber === null) return;

  // Siblings that end at the same moment must see each other's change.
  await lockUntilCommit(trx, `issue:${repositoryId}:${issueNumber}`);
  const filter = { repositoryIds: [repositoryId], issueNumber, jobType: task.jobType };
  const ofIssue = (await parts.tasks.list(filter, trx)).toReversed();
  await owe(issueNumber, commentFor(task, ofIssue, parts.taskUrl));
  await owe(issueNumber, labelsFor(task, ofIssue), `labels:${task.correlationId}`);
}

function commentFor(task: Task, ofIssue: Task[], taskUrl: TaskUrl): ForgeWrite | null {
  const attempts = ofIssue.filter((other) => other.lineageRootId === task.lineageRootId);
  const latest = attempts.at(-1) ?? task;
  if (latest.pendingReplacement || latest.replacedByTaskId) return null;
  return { kind: 'comment', marker: `status-${task.lineageRootId}`, body: statusComment(latest, attempts, taskUrl) };
}

/** The labels belong to the newest application of the trigger. */
function labelsFor({ triggerLabel, correlationId }: Task, ofIssue: Task[]): ForgeWrite | null {
  const ofTrigger = ofIssue.filter((other) => other.triggerLabel === triggerLabel);
  const newest = [...new Set(ofTrigger.map((other) => other.correlationId))].at(-1);
  if (triggerLabel === null || newest !== correlationId) return null;
  return stateLabels(triggerLabel, statesOf(ofTrigger.filter((other) => other.correlationId === correlationId)));
}
