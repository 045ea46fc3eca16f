import { isTerminal, outcomeOfChange } from '../../../contract/index.js';
import { decideOnce } from '../../../engine/intake/index.js';
import { onPull } from '../../../engine/outbox/index.js';
import { proofStatus, taskUrlOf } from '../../../engine/reports/index.js';
import { approvalOf } from '../approval.js';
import { scheduleAutoMerge } from '../auto-merge/auto-merge.js';
import { wholeChange } from '../verdict.js';
import type { WatchedPull } from './watched.js';

/** Keeps our status on a head that needs review in step with its approval, which can also be dismissed. */
export async function followApproval(watched: WatchedPull): Promise<void> {
  const { parts, pullRequests, pull, key, repository } = watched;
  const change = wholeChange(await watched.history(), pull.headCommit);
  if (!change || !isTerminal(change.state) || outcomeOfChange(change) !== 'needs_review') return;

  const approval = await approvalOf(pull.headCommit, await pullRequests.reviews(pull.number), pullRequests);
  const write = proofStatus(change, taskUrlOf(parts.environment)(change.id), approval?.author?.login);
  const about = { repositoryId: repository.id, subject: onPull(pull.number), taskId: change.id };
  if (write) await parts.outbox.add(parts.db, { ...about, write, topic: 'proof' });
  if (!approval) return;
  await decideOnce(parts.db, key, { events: [`approval:${approval.id}`] }, (trx) =>
    scheduleAutoMerge(parts, trx, {
      repositoryId: repository.id,
      number: pull.number,
      pushedAt: Date.parse(change.finishedAt ?? ''),
    }),
  );
}
