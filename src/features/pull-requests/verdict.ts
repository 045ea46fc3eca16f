import type { Task } from '../../engine/tasks/index.js';
import { workOf } from './input.js';

/** The tasks whose commits are on the branch and were not reverted, oldest first. */
export function unrevertedWork(history: Task[]): Task[] {
  const pushed = history.filter((task) => task.commit !== null);
  const reverted = pushed.flatMap((task) => {
    const work = workOf(task);
    return work?.kind === 'revert' ? work.order.commit : [];
  });
  return pushed.filter(({ commit }) => !reverted.some((undone) => undone === commit));
}

/** Whether its agent is told to finish what was cut short before it. */
export function finishesWork(task: Task): boolean {
  const kind = workOf(task)?.kind;
  return kind === undefined || kind === 'follow_up' || kind === 'fix';
}

/** Incomplete work stays so until a later task finishes it, or its commit is reverted. */
export function isUnfinished(history: Task[]): boolean {
  return unrevertedWork(history).findLast((task) => task.incomplete || finishesWork(task))?.incomplete ?? false;
}

/** The whole pull request at a commit of ours, by default the last: that commit's task, incomplete if any work is. */
export function wholeChange(history: Task[], commit?: string): Task | undefined {
  const index = history.findLastIndex((task) => task.commit !== null && task.commit === (commit ?? task.commit));
  const author = history[index];
  return author && { ...author, incomplete: isUnfinished(history.slice(0, index + 1)) };
}
