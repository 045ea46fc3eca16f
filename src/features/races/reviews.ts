import { hasCode, type WorkItem } from '../../contract/index.js';
import type { Accounts } from '../../domain/agent-accounts/index.js';
import { parseReview } from '../../engine/reviews/index.js';
import type { Task, Tasks } from '../../engine/tasks/index.js';
import { applicationOf } from '../issues/index.js';
import { REVIEW_JOB } from './job-names.js';
import { type RaceReviewInput, reviewInputOf } from './review-job.js';

export interface ReviewParts {
  tasks: Tasks;
  accounts: Accounts;
}

/** Gives the race's reviews, newest first, after starting those that these results lack. */
export async function ensureReviews(parts: ReviewParts, race: WorkItem, results: Task[]): Promise<Task[]> {
  const { tasks } = parts;
  const list = () => tasks.list({ itemId: race.id, jobType: REVIEW_JOB });
  const [earlier] = await list();
  // Scores compare only if one model gives them all.
  const reviewer = earlier ?? (await defaultReviewer(parts)) ?? results[0];
  for (const result of results) {
    const { id, repositoryId, repository, branch, commit, correlationId, baseBranch } = result;
    if (!reviewer || !branch || !commit) continue;
    const input: RaceReviewInput = { race: race.key, reviewedTaskId: id, branch, commit };
    await tasks.create({
      jobType: REVIEW_JOB,
      item: { kind: 'race', id: race.id },
      repository: { id: repositoryId, name: repository },
      title: `Score the attempt of ${result.model ?? result.agent}: ${result.title}`,
      // With the label and its application, taking that off the issue stops the review too.
      input: { ...input, application: applicationOf(result) },
      triggerLabel: result.triggerLabel ?? undefined,
      agent: reviewer.agent,
      model: reviewer.model,
      baseBranch,
      issueKey: result.issueKey ?? undefined,
      correlationId,
      requestedBy: result.requestedBy ?? undefined,
      idempotencyKey: `race-review:${id}`,
    });
  }
  return list();
}

async function defaultReviewer({ accounts }: ReviewParts) {
  try {
    return await accounts.route({});
  } catch (error) {
    if (hasCode(error, 'unknown_agent', 'unknown_model', 'agent_unavailable', 'invalid_config')) return null;
    throw error;
  }
}

export function scoreOf(result: Task, reviews: Task[]): number | null {
  const review = reviews.find((each) => each.answered && reviewInputOf(each).reviewedTaskId === result.id);
  return parseReview(review?.summary ?? null)?.score ?? null;
}
