import { isTerminal, outcomeOfChange } from '../../contract/index.js';
import { type ForgeWrite, onIssue, onPull } from '../../engine/outbox/index.js';
import { proofStatus, publicView, stateByOutcome, stateLabels } from '../../engine/reports/index.js';
import { openedPull, type Task } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';
import { pullComment } from './comment.js';
import { earlierTasks } from './history.js';
import { remarksOf, workOf } from './input.js';
import type { PullJobParts } from './parts.js';
import { threadReplies } from './threads.js';
import { wholeChange } from './verdict.js';

/** Says what should be on the forge now. The outbox drops what it has already been asked for. */
export async function announce(parts: PullJobParts, trx: Database, task: Task): Promise<void> {
  const { tasks, outbox, taskUrl } = parts;
  const { repositoryId, targetPullNumber: number, lineageRootId, commit } = task;
  if (number === null || task.pendingReplacement || task.replacedByTaskId) return;
  const enqueue = async (write: ForgeWrite | null, topic?: string) => {
    if (write) await outbox.add(trx, { repositoryId, subject: onPull(number), taskId: task.id, write, topic });
  };

  if (commit && isTerminal(task.state)) {
    const history = [...(await earlierTasks(tasks, task, trx)), task];
    const change = wholeChange(history) ?? task;
    await enqueue(proofStatus(change, taskUrl(task.id)), 'proof');
    await relabelIssue(parts, trx, change, history.findLast(openedPull));
  }
  if (isTerminal(task.state)) {
    const heard = (await parts.messages.ofWork(task.workId, trx)).filter(({ fromAgent }) => !fromAgent);
    const [shown, remarks] = [publicView(task, parts.redactor), [...remarksOf(task), ...heard]];
    for (const reply of threadReplies(shown, remarks)) await enqueue(reply, reply.marker);
  }

  if (isWorthAComment(task)) {
    const notes = isTerminal(task.state) ? await parts.notes.list(repositoryId, trx) : [];
    const lesson = notes.find(({ taskId }) => taskId === task.id);
    const attempts = (await tasks.list({ lineageRootId }, trx)).reverse();
    await enqueue({
      kind: 'comment',
      marker: `status-${lineageRootId}`,
      body: pullComment(task, attempts, taskUrl, lesson),
    });
  }
}

/** Nobody asked for an update, and it may find no conflict: it speaks only once it has something to say. */
function isWorthAComment(task: Task): boolean {
  if (workOf(task)?.kind !== 'update_branch') return true;
  return task.billing !== null || task.commit !== null || task.attemptNumber > 1 || task.outcome === 'failed';
}

/** The issue's label follows its pull request, unless other attempts at the issue have a say in it. */
async function relabelIssue({ tasks, outbox }: PullJobParts, trx: Database, task: Task, origin: Task | undefined) {
  if (!origin?.triggerLabel || origin.issueKey === null || task.state !== 'completed') return;
  const { repositoryId, issueKey, triggerLabel, correlationId, itemKind, workItemId } = origin;
  const ofIssue = await tasks.list({ repositoryIds: [repositoryId], issueKey }, trx);
  const others = ofIssue.filter((other) =>
    itemKind === 'race' ? other.workItemId !== workItemId : other.id !== origin.id,
  );
  if (others.some((other) => !other.replacedByTaskId && other.state !== 'cancelled')) return;
  const write = stateLabels(triggerLabel, [stateByOutcome[outcomeOfChange(task)]]);
  await outbox.add(trx, {
    repositoryId,
    subject: onIssue(issueKey),
    taskId: task.id,
    write,
    topic: `labels:${correlationId}`,
  });
}
