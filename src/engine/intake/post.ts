import type { Comment } from '../../adapters/trackers/index.js';
import type { Remark } from '../conversation/index.js';

/** A comment, or a part of a review. */
export interface Post extends Comment, Pick<Remark, 'place' | 'thread'> {
  /** Unique on its issue or pull request. */
  key: string;
  kind: 'comment' | 'review' | 'line';
  /** Part of an approval or of a dismissed review. */
  asksNothing: boolean;
}

export const commentPost = (comment: Comment): Post => ({
  ...comment,
  key: `comment:${comment.id}`,
  kind: 'comment',
  asksNothing: false,
});

export function toRemark({ key, author, body, createdAt, url, uploads, place, thread }: Post): Remark {
  return { key, author: author?.login ?? 'Someone', body, at: createdAt, url: url || null, uploads, place, thread };
}
