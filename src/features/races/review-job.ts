import { z } from 'zod';
import { outsiderOfTasks } from '../../engine/intake/index.js';
import type { JobType } from '../../engine/pipeline/index.js';
import { reviewProblem, reviewPrompt } from '../../engine/reviews/index.js';
import type { Task, Tasks } from '../../engine/tasks/index.js';
import { paragraphs, visibleText, withoutInvisibles } from '../../platform/markdown/index.js';
import { currentWithdrawal, inputOf } from '../issues/index.js';
import { isUnderWay } from './entrants.js';
import { callJudge } from './results.js';

const inputSchema = z.object({ race: z.string(), reviewedTaskId: z.string(), branch: z.string(), commit: z.string() });
export type RaceReviewInput = z.infer<typeof inputSchema>;

export const reviewInputOf = (task: Task) => inputSchema.parse(task.input);

/** An entrant's branch is pushed but has no pull request, so closing the issue still withdraws it. */
export const unpublished = (task: Task): Task => ({ ...task, commit: null, pullRequest: null });

/** The task by which an issue's withdrawal is judged: a review stands and falls with what it reviews. */
export async function standingFor(tasks: Tasks, task: Task): Promise<Task> {
  if (task.jobType !== 'processRaceReview') return task;
  return unpublished(await tasks.get(reviewInputOf(task).reviewedTaskId));
}

/** Scores one entrant of a race. It gets the diff and the issue, and not the entrant's own account of its work. */
export function raceReviewJob(tasks: Tasks): JobType {
  return {
    name: 'processRaceReview',
    replaceable: true,
    async withdrawal({ task, forge }) {
      return currentWithdrawal(await standingFor(tasks, task), forge);
    },
    async assign({ task, mirror, forge }) {
      const { reviewedTaskId, branch, commit } = reviewInputOf(task);
      const reviewed = await tasks.get(reviewedTaskId);
      const purpose = paragraphs(withoutInvisibles(reviewed.title), await visibleText(inputOf(reviewed).request));
      return {
        baseBranch: task.baseBranch ?? (await mirror.defaultBranch()),
        target: { kind: 'read_only', branch },
        outsider: await outsiderOfTasks(forge, [reviewed]),
        request: ({ workspace, baseCommit }) => reviewPrompt(workspace, { base: baseCommit, head: commit, purpose }),
        answerProblem: reviewProblem,
        commitMessage: () => task.title,
        deliver: async () => ({}),
      };
    },
    async announce(trx, task) {
      if (!isUnderWay(task)) await callJudge(trx, task, reviewInputOf(task).race);
    },
  };
}
