import type { PullRequest } from '../../adapters/forges/index.js';
import type { Remote } from '../../adapters/git/index.js';
import { type CancelReason, PullwrightError } from '../../contract/index.js';
import type { JobContext } from '../../engine/pipeline/index.js';
import { endedPullSentence } from '../../engine/tasks/index.js';
import { subjectOf } from './input.js';

/** Where a task works, as the forge has it now. */
export interface Place {
  pull: PullRequest | null;
  branch: string;
  baseBranch: string;
  /** A fork's. */
  remote?: Remote;
}

export async function currentPull({ task, forge }: JobContext): Promise<PullRequest | null> {
  return task.targetPullNumber === null ? null : ((await forge.pullRequests?.get(task.targetPullNumber)) ?? null);
}

export async function withdrawal(context: JobContext): Promise<CancelReason | null> {
  return context.task.targetPullNumber !== null && wasAbandoned(await currentPull(context))
    ? 'cancelled_pr_closed'
    : null;
}

export function wasAbandoned(pull: PullRequest | null): boolean {
  return !pull || pull.state === 'closed';
}

/** Why this pull request cannot be worked on, as a sentence. */
export function obstacleOn({ number, state, fork }: PullRequest, { pushes }: { pushes: boolean }): string | null {
  if (state !== 'open') return endedPullSentence(number, state);
  if (fork && !fork.remote) return 'The fork that this pull request came from was deleted; open a new pull request.';
  if (!pushes || !fork || fork.canPush) return null;
  return 'Pullwright cannot push to the fork that this pull request comes from; ask its author to allow edits by maintainers, or copy the branch into this repository.';
}

export async function findPlace(context: JobContext, { pushes }: { pushes: boolean }): Promise<Place> {
  const { task, mirror } = context;
  const pull = await currentPull(context);
  if (!pull) {
    const branch = subjectOf(task)?.branch ?? '';
    return { pull, branch, baseBranch: task.baseBranch ?? (await mirror.defaultBranch()) };
  }
  // After a crash, the task may find its own commit merged.
  const obstacle = pull.headCommit === task.commit ? null : obstacleOn(pull, { pushes });
  if (obstacle) throw new PullwrightError('conflict', obstacle);
  if (pushes && !pull.fork && pull.headBranch === (await mirror.defaultBranch())) {
    const problem = `This pull request comes from the default branch, ${pull.headBranch}, which Pullwright never pushes to`;
    throw new PullwrightError('conflict', `${problem}; open one from another branch.`);
  }
  return { pull, branch: pull.headBranch, baseBranch: pull.baseBranch, remote: pull.fork?.remote ?? undefined };
}
