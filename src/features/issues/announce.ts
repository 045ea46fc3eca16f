import type { ForgeWrite, Outbox } from '../../engine/outbox/index.js';
import { proofStatus, stateLabels, type TaskUrl } from '../../engine/reports/index.js';
import type { Task, Tasks } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';
import { followEntrant, raceNote, resultOf, statesWithRaces } from '../races/index.js';
import { inputOf } from './input.js';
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
    await owe(pullRequest.number, proofStatus(task, parts.taskUrl(task.id)), 'proof');
    await owe(pullRequest.number, reviewer ? { kind: 'request_review', login: reviewer } : null, 'reviewer');
  }
  if (issueNumber === null) return;

  const { race } = inputOf(task);
  if (race) await followEntrant(trx, task, race);
  const filter = { repositoryIds: [repositoryId], issueNumber, jobType: task.jobType };
  const ofIssue = (await parts.tasks.list(filter, trx)).toReversed();
  await owe(issueNumber, await commentFor(trx, task, ofIssue, parts.taskUrl));
  await owe(issueNumber, await labelsFor(trx, task, ofIssue), `labels:${task.correlationId}`);
}

async function commentFor(trx: Database, task: Task, ofIssue: Task[], taskUrl: TaskUrl): Promise<ForgeWrite | null> {
  const attempts = ofIssue.filter((other) => other.lineageRootId === task.lineageRootId);
  const latest = attempts.at(-1) ?? task;
  if (latest.pendingReplacement || latest.replacedByTaskId) return null;
  const { race } = inputOf(task);
  const note = race ? raceNote(latest, await resultOf(trx, race), ofIssue) : null;
  const body = statusComment(latest, attempts, taskUrl, note);
  return { kind: 'comment', marker: `status-${task.lineageRootId}`, body };
}

/** The labels belong to the newest application of the trigger. */
async function labelsFor(trx: Database, { triggerLabel, correlationId }: Task, ofIssue: Task[]) {
  const ofTrigger = ofIssue.filter((other) => other.triggerLabel === triggerLabel);
  const newest = [...new Set(ofTrigger.map((other) => other.correlationId))].at(-1);
  if (triggerLabel === null || newest !== correlationId) return null;
  const siblings = ofTrigger.filter((other) => other.correlationId === correlationId);
  return stateLabels(triggerLabel, await statesWithRaces(trx, siblings));
}
