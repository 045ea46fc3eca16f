import { takesMessages } from '../conversation/index.js';
import type { Task } from '../tasks/index.js';
import type { Handling } from './handling.js';
import type { IntakeParts } from './parts.js';
import { toRemark } from './post.js';
import type { CommentRequest } from './screening.js';

/** `/retry`: continues these tasks, and passes on what else the comment says. */
export function retryHandling(
  { tasks, messages }: IntakeParts,
  targets: Task[],
  { post, reading }: NonNullable<CommentRequest['command']>,
): Handling {
  const remark = toRemark({ ...post, body: `${reading.words}\n${reading.rest}`.trim() });
  return {
    reaction: 'eyes',
    async act(trx) {
      for (const { id } of targets) {
        // Someone may have retried it meanwhile.
        if ((await tasks.get(id, trx)).replacedByTaskId) continue;
        const next = await tasks.retry(id, { requestedBy: remark.author }, trx);
        if (remark.body && takesMessages(next)) await messages.send(trx, next.id, remark);
      }
      return null;
    },
  };
}

/** Asking again on the issue starts afresh, and until then a retry would be cancelled too. */
export const wasWithdrawn = ({ terminalReason }: Task) =>
  terminalReason === 'cancelled_label_removed' || terminalReason === 'cancelled_unassigned';

/** Whether a retry has something to go on with. A revert's order is good for one task only. */
export function isRetryable(task: Task): boolean {
  const { outcome, replacedByTaskId, pendingReplacement, jobType } = task;
  if (wasWithdrawn(task) || replacedByTaskId || pendingReplacement || jobType === 'processSystemTask') return false;
  return outcome !== null && !['done', 'needs_review', 'answered'].includes(outcome);
}
