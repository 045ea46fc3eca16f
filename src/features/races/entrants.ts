import { type Task, totalUsage } from '../../engine/tasks/index.js';
import { ISSUE_JOB } from '../issues/index.js';

/** One model's try at the issue, with its replacements and retries. */
export interface Entrant {
  /** Oldest first. */
  attempts: Task[];
  latest: Task;
  /** The last attempt that completed with a commit. */
  result: Task | null;
  /** Of all the attempts; null when that of one is unknown. */
  costUsd: number | null;
}

/** `tasks` are those of one race, oldest first. */
export function entrantsOf(tasks: Task[]): Entrant[] {
  const chains: Task[][] = [];
  for (const task of tasks.filter(({ jobType }) => jobType === ISSUE_JOB)) {
    const chain = chains.find((attempts) => attempts.at(-1)?.id === task.replacesTaskId);
    if (chain) chain.push(task);
    else chains.push([task]);
  }
  return chains.map((attempts) => ({
    attempts,
    latest: attempts.reduce((_, later) => later),
    result: attempts.findLast((task) => task.state === 'completed' && task.commit !== null) ?? null,
    costUsd: totalCost(attempts),
  }));
}

function totalCost(tasks: Task[]): number | null {
  const { costUsd, unmetered } = totalUsage(tasks);
  return unmetered ? null : costUsd;
}
