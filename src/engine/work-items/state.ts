import type { Outcome, WorkItem, WorkItemState } from '../../contract/index.js';
import { isUnderWay, type Task } from '../tasks/index.js';
import type { ItemStatus } from './types.js';

export function statusAfter(outcome: Outcome): ItemStatus {
  if (outcome === 'done') return { state: 'done', reason: null };
  if (outcome === 'answered') return { state: 'done', reason: outcome };
  return { state: outcome === 'cancelled' ? 'closed' : 'needs_person', reason: outcome };
}

/** `tasks` and `children` are oldest first; `own` is what the item's kind says. */
export function statusOf(tasks: Task[], children: WorkItem[], own?: ItemStatus): ItemStatus {
  const underWay = tasks.filter(isUnderWay);
  if (underWay.some(({ state }) => state !== 'waiting')) return { state: 'working', reason: null };
  if (underWay[0]) return { state: 'waiting', reason: own?.reason ?? underWay[0].waitReason };
  if (own) return own;
  const last = tasks.at(-1);
  const current = children.filter((child) => !last || continuesIn(child, last, tasks));
  const child = URGENCY.map((wanted) => current.findLast(({ state }) => state === wanted)).find(Boolean);
  return child ? { state: child.state, reason: child.reason } : statusAfter(last?.outcome ?? 'cancelled');
}

/** Of several races and pull requests, the first that has one of these states speaks for the item. */
const URGENCY: WorkItemState[] = ['working', 'waiting', 'needs_person', 'done', 'merged', 'closed'];

/** Whether the race or the pull request has later news than the item's last task. */
function continuesIn(child: WorkItem, last: Task, tasks: Task[]): boolean {
  if (last.pullRequest !== null || child.createdAt >= last.createdAt) return true;
  if (child.state === 'working' || child.state === 'waiting') return true;
  // A retry failed, and then its pull request was followed up, merged or closed.
  const isItsPull = tasks.some(
    ({ workId, pullRequest }) => workId === last.workId && String(pullRequest?.number) === child.key,
  );
  return isItsPull && child.updatedAt >= last.createdAt;
}
