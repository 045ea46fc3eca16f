import type { Tracker } from '../../adapters/trackers/index.js';
import { type CancelReason, PullwrightError, reasonDescriptions } from '../../contract/index.js';
import { pullOfWork, type RetryOptions, type Task } from '../../engine/tasks/index.js';
import { withdrawalReason } from '../../features/issues/index.js';
import { requireAction, startsOver } from './actions.js';
import { type OverviewParts, type Piece, pieceOf, pullItemOf } from './piece.js';

export type RetryRequest = Omit<RetryOptions, 'routing' | 'startsOver'> & {
  agent?: string | null;
  model?: string | null;
};

/** A person's retry. The forge is asked first, since the last poll may be a minute old. */
export async function retryAsAsked(parts: OverviewParts, task: Task, { agent, model, ...options }: RetryRequest) {
  const { tasks, repos, accounts } = parts;
  const known = await pieceOf(parts, task.workItemId);
  const piece = await withPresentPull(parts, known, task);
  requireAction('retry', piece, task);
  const withdrawal = task.targetPullNumber === null && (await issueWithdrawal(task, repos.tracker(piece.repository)));
  if (withdrawal)
    throw new PullwrightError('conflict', `Nothing was retried, because ${reasonDescriptions[withdrawal]}.`);
  const routing = agent || model ? await accounts.route({ agent: agent ?? task.agent, model }) : undefined;
  return tasks.retry(task.id, { ...options, routing, startsOver: startsOver(piece, task) });
}

async function issueWithdrawal(task: Task, tracker: Tracker | null): Promise<CancelReason | null> {
  return task.issueKey !== null && tracker ? withdrawalReason(task, await tracker.issue(task.issueKey), []) : null;
}

async function withPresentPull({ repos, tasks }: OverviewParts, piece: Piece, task: Task): Promise<Piece> {
  const [number, item] = [await pullOfWork(tasks, task), pullItemOf(piece, task)];
  if (number === null || !item) return piece;
  const state = (await repos.forge(piece.repository).pullRequests?.get(number))?.state ?? 'closed';
  const present = {
    open: { state: 'done', reason: null },
    merged: { state: 'merged', reason: null },
    closed: { state: 'closed', reason: 'pull_request_closed' },
  } as const;
  return { ...piece, items: piece.items.map((each) => (each === item ? { ...item, ...present[state] } : each)) };
}
