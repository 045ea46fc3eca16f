import { z } from 'zod';
import { type Change, defineJob, type JobType } from '../../engine/pipeline/index.js';
import type { NewTask, Task, Tasks } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';
import {
  assignIssue,
  currentWithdrawal,
  type IssueJobParts,
  issueInputSchema,
  type PullRequestFor,
} from '../issues/index.js';
import { WINNER_JOB } from './job-names.js';
import { raceOf, resultOf } from './results.js';

const inputSchema = issueInputSchema.extend({ race: z.string(), winnerId: z.string(), branch: z.string() });

/** An entrant only pushes its branch. Only a later task on the winner's has a pull request to open or update. */
export function racePullRequests(db: Database): PullRequestFor {
  return async (task) => {
    if (task.itemKind !== 'race') return { shown: task, appendix: null };
    const result = await resultOf(db, raceOf(task));
    return result?.branch === task.branch ? { shown: task, appendix: result.report } : null;
  };
}

export function publicationOf(winner: Task, branch: string): NewTask {
  const { id, repositoryId, repository, title, agent, model, effort, baseBranch, correlationId } = winner;
  return {
    jobType: WINNER_JOB,
    item: { kind: 'race', id: winner.workItemId },
    repository: { id: repositoryId, name: repository },
    input: { ...winner.input, winnerId: id, branch },
    ...{ title, agent, model, effort, baseBranch, correlationId },
    issueKey: winner.issueKey ?? undefined,
    triggerLabel: winner.triggerLabel ?? undefined,
    requestedBy: winner.requestedBy ?? undefined,
    idempotencyKey: `race-winner:${id}`,
  };
}

/** Takes the winner's commit and proof through the pipeline's last step, so a moved branch or base is noticed. */
export function raceWinnerJob(parts: IssueJobParts & { db: Database; tasks: Tasks }): JobType {
  const { db, tasks } = parts;
  return defineJob({
    name: WINNER_JOB,
    input: inputSchema,
    recovery: 'resume',
    agentOnlyForConflicts: true,
    withdrawal: ({ task, tracker }) => currentWithdrawal(task, tracker),
    async assign(context, { race, winnerId, branch }): Promise<Change> {
      const winner = await tasks.get(winnerId);
      // The time and the cost that a reviewer wants to know are the winner's.
      const { usage, billing, startedAt, finishedAt } = winner;
      const change = await assignIssue(parts, context, async (task) => ({
        shown: task.replacesTaskId ? task : { ...task, id: winnerId, usage, billing, startedAt, finishedAt },
        appendix: (await resultOf(db, race))?.report ?? null,
      }));
      return {
        ...change,
        target: { kind: 'existing_branch', branch },
        adopts: winner,
        async deliver(task, checkout) {
          const delivery = await change.deliver(task, checkout);
          const { pullRequest } = delivery;
          return { ...delivery, settle: pullRequest && ((trx) => tasks.attachPullRequest(winnerId, pullRequest, trx)) };
        },
      };
    },
  });
}
