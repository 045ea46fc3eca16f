import type { LineComment, PullRequests, Review } from '../../adapters/forges/index.js';
import { commentPost, FORGE_CLOCK_STEP_MS, type Post } from '../../engine/intake/index.js';

/** A comment, a review's own text, or a comment on a line. */
export interface PullPost extends Post {
  /** Shared by what one person submitted in one review. */
  batch: string;
}

/** Everything that was written on a pull request, oldest first. */
export async function postsOn(pullRequests: PullRequests, number: number): Promise<PullPost[]> {
  const comments = (await pullRequests.comments(number)).map(commentPost).map((post) => ({ ...post, batch: post.key }));
  const reviews = (await pullRequests.reviews(number)).flatMap((review) => [
    reviewPost(review),
    ...review.comments.map((comment) => linePost(review, comment)),
  ]);
  return [...comments, ...reviews].sort((one, other) => one.createdAt - other.createdAt);
}

function reviewPost({ id, url, body, marker, author, state, submittedAt }: Review): PullPost {
  const key = `review:${id}`;
  const times = { createdAt: submittedAt, updatedAt: submittedAt };
  const asksNothing = state === 'approved' || state === 'dismissed';
  return { id, url, body, marker, author, uploads: [], ...times, key, batch: key, kind: 'review', asksNothing };
}

function linePost(review: Review, { path, lines, side, diffHunk, ...comment }: LineComment): PullPost {
  const key = `line:${comment.id}`;
  const { batch, asksNothing } = reviewPost(review);
  // On Gitea a reply joins the review that it answers.
  const isReply =
    comment.author?.id !== review.author?.id || comment.createdAt > review.submittedAt + FORGE_CLOCK_STEP_MS;
  return {
    ...comment,
    createdAt: isReply ? comment.createdAt : review.submittedAt,
    key,
    batch: isReply ? key : batch,
    kind: 'line',
    place: { path, lines, side, diffHunk },
    asksNothing: asksNothing && !isReply,
  };
}
