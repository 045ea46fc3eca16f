import { isTerminal } from '../../../contract/index.js';
import { continuingRetries } from '../../../engine/tasks/index.js';
import type { Database } from '../../../platform/database/index.js';
import type { PullPost } from '../posts.js';
import { continueLoops } from '../ultrafix.js';
import type { Plan } from './plan.js';
import { switchModel } from './routing.js';
import type { WatchedPull } from './watched.js';

export interface Response {
  plan: Plan;
  refused?: boolean;
  /** Replies with the same marker are one comment. */
  marker?: string;
}

/** Acknowledges a request and does what was planned, in the transaction that records it. */
export async function carryOut(
  watched: WatchedPull,
  trx: Database,
  posts: [PullPost, ...PullPost[]],
  { plan, refused, marker = `reply-${posts[0].key}` }: Response,
): Promise<void> {
  // A review's own text takes no reaction.
  const comment = posts.find(({ kind }) => kind !== 'review');
  if (comment) {
    const reaction = refused ? 'confused' : plan.tasks.length > 0 ? 'eyes' : '+1';
    await watched.enqueue(trx, {
      kind: 'reaction',
      comment: { id: comment.id, onLine: comment.kind === 'line' },
      reaction,
    });
  }
  if (plan.reply) await watched.enqueue(trx, { kind: 'comment', marker, body: plan.reply });
  if (plan.switchTo) await switchModel(trx, watched.key, plan.switchTo);
  if (plan.stops && !(await stopAll(watched, trx))) {
    await watched.enqueue(trx, {
      kind: 'comment',
      marker,
      body: '**Nothing to stop.** No task is running or queued here.',
    });
  }
  for (const task of plan.tasks)
    await watched.parts.tasks.create({ ...task, requestedBy: posts[0].author?.login }, trx);
}

async function stopAll(watched: WatchedPull, trx: Database): Promise<boolean> {
  const { tasks } = watched.parts;
  // An `/ultrafix` may be between two steps, with none to cancel.
  await continueLoops(tasks, trx, await watched.history(trx));
  const history = await watched.history(trx);
  const all = [...history, ...(await continuingRetries(tasks, history, trx))];
  const active = all.filter((task) => !isTerminal(task.state));
  for (const { id } of active) await tasks.cancel(id, 'cancelled_by_user', trx);
  return active.length > 0;
}
