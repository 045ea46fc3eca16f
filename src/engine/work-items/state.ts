import type { Outcome, WorkItem, WorkItemAction } from '../../contract/index.js';
import { isTerminal } from '../../contract/index.js';
import { isUnderWay, type Task } from '../tasks/index.js';
import type { ItemStatus } from './types.js';

export function statusAfter(outcome: Outcome): ItemStatus {
  if (outcome === 'done' || outcome === 'answered') return { state: 'done', reason: null };
  return { state: outcome === 'cancelled' ? 'closed' : 'needs_person', reason: outcome };
}

/** `tasks` and `children` are oldest first; `own` is what the item's kind says. */
export function statusOf(tasks: Task[], children: WorkItem[], own?: ItemStatus): ItemStatus {
  const underWay = tasks.filter(isUnderWay);
  if (underWay.some(({ state }) => state !== 'waiting')) return { state: 'working', reason: null };
  if (underWay[0]) return { state: 'waiting', reason: own?.reason ?? underWay[0].waitReason };
  if (own) return own;
  const last = tasks.at(-1);
  // The work goes on in the race or the pull request that came of it.
  const child = children.at(-1);
  const continues = child && (!last || last.pullRequest !== null || child.createdAt >= last.createdAt);
  if (continues) return { state: child.state, reason: child.reason };
  return statusAfter(last?.outcome ?? 'cancelled');
}

/** What can be done with the item's own tasks now. */
export function actionsOf(item: WorkItem, tasks: Task[], allowsRetry: boolean): WorkItemAction[] {
  const action = (name: WorkItemAction['name'], task?: Task) => (task ? [{ name, taskId: task.id }] : []);
  const active = tasks.filter(({ state }) => !isTerminal(state));
  if (active.length > 0) return active.flatMap((task) => action('stop', task));
  if (item.state === 'merged' || item.reason === 'pull_request_closed' || tasks.some(isUnderWay)) return [];
  const published = tasks.findLast(({ commit }) => commit !== null);
  const last = tasks.findLast(({ replacedByTaskId }) => replacedByTaskId === null);
  return [
    ...action('retry', allowsRetry ? last : undefined),
    ...action('follow_up', published),
    ...action('revert', published),
  ];
}
