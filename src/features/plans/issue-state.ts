import type { PullRequest, PullRequests } from '../../adapters/forges/index.js';
import { isTerminal, type PlanIssueState } from '../../contract/index.js';
import type { Task } from '../../engine/tasks/index.js';

type PullStates = (number: number) => Promise<PullRequest['state']>;

/** One listing answers for all that are still open. */
export function pullStates(pullRequests: PullRequests): PullStates {
  let open: Promise<PullRequest[]> | undefined;
  return async (number) => {
    open ??= pullRequests.listOpen();
    if ((await open).some((pull) => pull.number === number)) return 'open';
    return (await pullRequests.get(number))?.state ?? 'closed';
  };
}

/** Where an issue stands, going by its tasks, newest first; null if it has none. */
export async function issueStateOf(
  tasks: Task[],
  stateOfPull: PullStates,
): Promise<{ state: PlanIssueState; task: Task; problem: string | null } | null> {
  const [latest] = tasks;
  if (!latest) return null;
  let inReview: Task | undefined;
  for (const task of tasks) {
    const state = task.pullRequest && (await stateOfPull(task.pullRequest.number));
    if (state === 'merged') return { state, task, problem: null };
    if (state === 'open') inReview ??= task;
  }
  const active = tasks.find((task) => !isTerminal(task.state) || task.pendingReplacement);
  if (active) return { state: 'working', task: active, problem: null };
  if (inReview) return { state: 'review', task: inReview, problem: null };
  const problem = latest.pullRequest
    ? 'Its pull request was closed without merging.'
    : (latest.error ?? `The agent ${latest.outcome === 'answered' ? 'only answered, and ' : ''}changed nothing.`);
  return { state: 'stuck', task: latest, problem };
}
