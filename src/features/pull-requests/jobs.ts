import { PullwrightError } from '../../contract/index.js';
import { outsiderOfPull, outsiderOfTasks } from '../../engine/intake/index.js';
import type { Assignment, JobContext, JobType } from '../../engine/pipeline/index.js';
import { announce } from './announce.js';
import { assignFollowUp } from './follow-up.js';
import { earlierTasks } from './history.js';
import { workOf } from './input.js';
import { assignMerge } from './merge.js';
import type { PullJobParts } from './parts.js';
import { currentPull, withdrawal } from './place.js';
import { assignRevert } from './revert.js';
import { assignReview } from './review.js';
import { lastingConcerns } from './verdict.js';

/** The work on a pull request after it is opened. */
export function pullJobs(parts: PullJobParts): JobType[] {
  const shared: Pick<JobType, 'withdrawal' | 'assign' | 'announce'> = {
    withdrawal,
    assign: async (context) => ({
      ...(await assign(parts, context)),
      outsider: await outsiderOf(parts, context),
      earlierConcerns: (branch) => lastingConcerns(parts.tasks, context.task, branch),
    }),
    announce: (trx, task) => announce(parts, trx, task),
  };
  return [
    { ...shared, name: 'processPullRequestComment', replaceable: true },
    { ...shared, name: 'processMergeConflict', replaceable: true, agentOnlyForConflicts: true },
    // Its order is good for one task, so that task itself goes on after a lost worker.
    { ...shared, name: 'processSystemTask', replaceable: false, survivesWorker: true },
  ];
}

async function outsiderOf({ tasks }: PullJobParts, context: JobContext): Promise<string | null> {
  const pull = await currentPull(context);
  const ofPull = pull && (await outsiderOfPull(context.forge, pull));
  return ofPull ?? outsiderOfTasks(context.forge, await earlierTasks(tasks, context.task));
}

async function assign(parts: PullJobParts, context: JobContext): Promise<Assignment> {
  const work = workOf(context.task);
  switch (work?.kind) {
    case 'follow_up':
    case 'fix':
    case 'fix_ci':
      return assignFollowUp(parts, context, work);
    case 'review':
      return assignReview(parts, context);
    case 'merge':
    case 'update_branch':
      return assignMerge(parts, context, { onlyConflicts: work.kind === 'update_branch' });
    case 'revert':
      return assignRevert(parts, context, work.order);
    case undefined:
      throw new PullwrightError('internal', `${context.task.jobType} is no work on a pull request.`);
  }
}
