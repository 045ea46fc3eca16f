import { tolerate } from '../rest/failures.js';
import { marked } from '../rest/markers.js';
import {
  findOurs,
  toLineComment,
  toReview,
  type WireLineComment,
  type WireReview,
  withFolded,
  withoutTeamMentionsIn,
} from '../rest/reviews.js';
import type { Scope } from '../rest/scope.js';
import { withoutTeamMentions } from '../rest/teams.js';
import type { LineComment, PullRequests, Review } from '../types.js';
import { MAX_BODY_LENGTH } from './tracker.js';

/** Positions are line numbers: in the new file, or in the old one; the other is 0. */
interface Placed extends WireLineComment {
  position: number;
  original_position: number;
}

function read(comment: Placed): LineComment {
  const line = comment.position || comment.original_position;
  return toLineComment(comment, {
    lines: line ? { first: line, last: line } : null,
    side: comment.position ? 'new' : 'old',
    // Gitea has no threads: it shows the comments on one line together.
    thread: JSON.stringify([comment.path, comment.position, comment.original_position]),
  });
}

export function giteaReviews(scope: Scope): Pick<PullRequests, 'reviews' | 'ensureReview' | 'ensureReply'> {
  const list = (number: number) =>
    scope.list<WireReview & { comments_count: number }>('/pulls/{number}/reviews', { number });
  const commentsOf = (number: number, id: number) =>
    scope.get<Placed[]>('/pulls/{number}/reviews/{id}/comments', { number, id });

  async function submitted(number: number): Promise<Review[]> {
    const reviews: Review[] = [];
    for (const review of await list(number)) {
      const comments = review.comments_count > 0 ? await commentsOf(number, review.id) : [];
      const inOrder = comments.map(read).sort((one, other) => Number(one.id) - Number(other.id));
      reviews.push(...toReview(review, inOrder));
    }
    return reviews;
  }

  return {
    reviews: submitted,

    async ensureReply(number, thread, marker, text) {
      const self = await scope.self();
      const all = (await submitted(number)).flatMap((review) =>
        review.comments.map((comment) => ({ ...comment, review })),
      );
      const comments = all.filter((comment) => comment.thread === thread);
      const last = comments.findLast((comment) => comment.marker === null);
      if (!last || comments.some((comment) => comment.marker === marker && comment.author?.id === self.id)) return;
      const body = marked(marker, await withoutTeamMentions(scope, text), MAX_BODY_LENGTH);
      const reply = scope.write('POST', '/pulls/{number}/comments/{id}/replies', { number, id: last.id, body });
      if (await reply.catch(tolerate(404, 405))) return;
      // Before Gitea 1.27 a reply can only be a review of its own, on the same line.
      const line = { path: last.path, [last.side === 'new' ? 'new_position' : 'old_position']: last.lines?.last, body };
      const review = { number, commit_id: last.review.commit ?? undefined, event: 'COMMENT', comments: [line] };
      await scope.write('POST', '/pulls/{number}/reviews', review);
    },

    async ensureReview(number, marker, wanted) {
      const review = await withoutTeamMentionsIn(scope, wanted);
      const self = await scope.self();
      const reviews = await list(number);
      const earlier = findOurs(reviews, self.id, marker);
      if (earlier) return { id: earlier.id };
      // Gitea adds the comments to a draft one by one, so an attempt that broke off has left some there.
      const draft = reviews.find(({ state, user }) => state === 'PENDING' && user?.id === self.id);
      const left = draft ? await commentsOf(number, draft.id) : [];
      const files = await scope.list<{ filename: string }>('/pulls/{number}/files', { number });
      // A comment on a file that the pull request does not change would be shown nowhere.
      const isShown = ({ path }: { path: string }) => files.some(({ filename }) => filename === path);
      const comments = review.comments
        .filter(isShown)
        .map(({ path, line, body }) => ({ path, new_position: line, body: marked(marker, body, MAX_BODY_LENGTH) }))
        .filter(
          (next) =>
            !left.some((old) => old.path === next.path && old.position === next.new_position && old.body === next.body),
        );
      const body = marked(
        marker,
        withFolded(
          review.body,
          review.comments.filter((remark) => !isShown(remark)),
        ),
        MAX_BODY_LENGTH,
      );
      const posted = { number, commit_id: review.commit, event: 'COMMENT', body, comments };
      return { id: (await scope.write<WireReview>('POST', '/pulls/{number}/reviews', posted)).id };
    },
  };
}
