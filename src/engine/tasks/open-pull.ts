import type { ForgeRepository } from '../../adapters/forges/index.js';
import { isTerminal, PullwrightError } from '../../contract/index.js';
import type { Task, Tasks } from './types.js';

/** The pull request that this task works on, or that it or an attempt whose files it continues has opened. */
export async function pullOfWork(tasks: Tasks, task: Task): Promise<number | null> {
  if (task.targetPullNumber !== null) return task.targetPullNumber;
  for (let each: Task | null = task; each?.workId === task.workId; ) {
    if (each.pullRequest) return each.pullRequest.number;
    each = each.replacesTaskId ? await tasks.get(each.replacesTaskId) : null;
  }
  return null;
}

export function endedPullSentence(number: number, state: 'merged' | 'closed'): string {
  return state === 'merged'
    ? `Pull request ${number} is already merged; ask for further changes in a new issue.`
    : `Pull request ${number} is closed; reopen it, and ask again.`;
}

/** Throws where more work would only reach the branch of a pull request that is over. */
export async function requireOpenPull(tasks: Tasks, { pullRequests }: ForgeRepository, task: Task): Promise<void> {
  const number = await pullOfWork(tasks, task);
  const pull = number === null ? null : await pullRequests?.get(number);
  // After a crash, a task may find its own commit merged.
  if (!pull || pull.state === 'open' || (!isTerminal(task.state) && pull.headCommit === task.commit)) return;
  throw new PullwrightError('conflict', endedPullSentence(pull.number, pull.state));
}
