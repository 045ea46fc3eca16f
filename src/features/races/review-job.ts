import { z } from 'zod';
import { outsiderOfTasks } from '../../engine/intake/index.js';
import { defineJob, type JobType, question } from '../../engine/pipeline/index.js';
import { readReview, reviewPrompt } from '../../engine/reviews/index.js';
import type { Task, Tasks } from '../../engine/tasks/index.js';
import { paragraphs, visibleText, withoutInvisibles } from '../../platform/markdown/index.js';
import { currentWithdrawal, inputOf } from '../issues/index.js';
import { REVIEW_JOB } from './job-names.js';

const inputSchema = z.object({ race: z.string(), reviewedTaskId: z.string(), branch: z.string(), commit: z.string() });
export type RaceReviewInput = z.infer<typeof inputSchema>;

export const reviewInputOf = (task: Task) => inputSchema.parse(task.input);

/** An entrant's branch is pushed but has no pull request, so closing the issue still withdraws it. */
export const unpublished = (task: Task): Task => ({ ...task, commit: null, pullRequest: null });

/** Scores one entrant of a race. It gets the diff and the issue, and not the entrant's own account of its work. */
export function raceReviewJob(tasks: Tasks): JobType {
  return defineJob({
    name: REVIEW_JOB,
    input: inputSchema,
    recovery: 'replace',
    // A review stands and falls with what it reviews.
    async withdrawal({ task, tracker }) {
      return currentWithdrawal(unpublished(await tasks.get(reviewInputOf(task).reviewedTaskId)), tracker);
    },
    async assign({ tracker }, { reviewedTaskId, branch, commit }) {
      const reviewed = await tasks.get(reviewedTaskId);
      const purpose = paragraphs(withoutInvisibles(reviewed.title), await visibleText(inputOf(reviewed).request));
      return question({
        at: { branch, commit },
        outsider: await outsiderOfTasks(tracker, [reviewed]),
        request: ({ workspace, baseCommit }) => reviewPrompt(workspace, { base: baseCommit, head: commit, purpose }),
        read: readReview,
      });
    },
  });
}
