import { marked } from '../rest/markers.js';
import {
  findOurs,
  toLineComment,
  toReview,
  type WireLineComment,
  type WireReview,
  withFolded,
} from '../rest/reviews.js';
import type { Scope } from '../rest/scope.js';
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
  });
}

export function giteaReviews(scope: Scope): Pick<PullRequests, 'reviews' | 'ensureReview'> {
  const list = (number: number) =>
    scope.list<WireReview & { comments_count: number }>('/pulls/{number}/reviews', { number });
  const commentsOf = (number: number, id: number) =>
    scope.get<Placed[]>('/pulls/{number}/reviews/{id}/comments', { number, id });

  return {
    async reviews(number) {
      const reviews: Review[] = [];
      for (const review of await list(number)) {
        const comments = review.comments_count > 0 ? await commentsOf(number, review.id) : [];
        reviews.push(
          ...toReview(
            review,
            comments.map(read).sort((one, other) => Number(one.id) - Number(other.id)),
          ),
        );
      }
      return reviews;
    },
    async ensureReview(number, marker, review) {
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
