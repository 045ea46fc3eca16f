import { outsiderOfPull, outsiderOfTasks } from '../../engine/intake/index.js';
import { type Change, defineJob, type JobContext, type JobType, type Question } from '../../engine/pipeline/index.js';
import { lastingConcerns } from '../../engine/reports/index.js';
import type { Task, Tasks } from '../../engine/tasks/index.js';
import { assignFollowUp } from './follow-up.js';
import { earlierTasks } from './history.js';
import { type PullWork, pullInputSchema, workOf } from './input.js';
import { takeRequests } from './intake/requests.js';
import { WatchedPull } from './intake/watched.js';
import { assignMerge } from './merge.js';
import type { PullJobParts } from './parts.js';
import { currentPull, withdrawal } from './place.js';
import { assignRevert } from './revert.js';
import { assignReview } from './review.js';
import { finishesWork } from './verdict.js';

/** The work on a pull request after it is opened. */
export function pullJobs(parts: PullJobParts): JobType[] {
  const job = (own: Pick<JobType, 'name' | 'recovery' | 'agentOnlyForConflicts'>) =>
    defineJob({
      ...own,
      input: pullInputSchema,
      withdrawal,
      assign: async (context, { work }) => ({
        ...(await assign(parts, context, work)),
        outsider: await outsiderOf(parts, context),
        // Before its start, a comment has a task of its own.
        listen: async (moment: 'start' | 'end') =>
          moment === 'end' && finishesWork(context.task) && listen(parts, context),
        earlierConcerns: (branch: string) => concernsOnBranch(parts.tasks, context.task, branch),
      }),
    });
  return [
    job({ name: 'processPullRequestComment', recovery: 'replace' }),
    job({ name: 'processMergeConflict', recovery: 'replace', agentOnlyForConflicts: true }),
    // A signed order can be used by one task only, so a replacement would be refused.
    job({ name: 'processSystemTask', recovery: 'resume' }),
  ];
}

async function listen(parts: PullJobParts, context: JobContext): Promise<void> {
  const { repository, forge } = context;
  const pull = await currentPull(context);
  if (pull?.state !== 'open' || !forge.pullRequests || !repository.watched) return;
  await takeRequests(new WatchedPull(parts, repository, forge.pullRequests, pull));
}

export function concernsOnBranch(tasks: Tasks, task: Task, branch: string) {
  return lastingConcerns(tasks, task, branch, (each) => {
    const work = workOf(each);
    return work?.kind === 'revert' ? work.order.commit : null;
  });
}

async function outsiderOf({ tasks }: PullJobParts, context: JobContext): Promise<string | null> {
  const pull = await currentPull(context);
  const ofPull = pull && (await outsiderOfPull(context.forge, pull));
  return ofPull ?? outsiderOfTasks(context.tracker, await earlierTasks(tasks, context.task));
}

function assign(parts: PullJobParts, context: JobContext, work: PullWork): Promise<Change | Question<unknown>> {
  switch (work.kind) {
    case 'follow_up':
    case 'fix':
    case 'fix_ci':
      return assignFollowUp(parts, context, work);
    case 'review':
      return assignReview(parts, context);
    case 'merge':
    case 'update_branch':
      return assignMerge(parts, context, { onlyConflicts: work.kind === 'update_branch' && !work.isReported });
    case 'revert':
      return assignRevert(parts, context, work.order);
  }
}
