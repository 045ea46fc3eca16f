import type { Id } from '../../trackers/index.js';
import type { LineComment, Review, ReviewDraft } from '../types.js';
import { markerOf } from './markers.js';
import type { Scope } from './scope.js';
import { withoutTeamMentions } from './teams.js';
import { toComment, toUser, type WireComment, type WireUser } from './wire.js';

export interface WireReview {
  id: number;
  html_url: string;
  body: string | null;
  user: WireUser;
  state: string;
  dismissed?: boolean;
  commit_id: string | null;
  submitted_at?: string;
}

export interface WireLineComment extends WireComment {
  path: string;
  diff_hunk: string;
}

/** Drafts, and Gitea's requests for a review, are left out. */
const STATES: Record<string, Review['state']> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes_requested',
  REQUEST_CHANGES: 'changes_requested',
  COMMENTED: 'commented',
  COMMENT: 'commented',
  DISMISSED: 'dismissed',
};

export function toReview(review: WireReview, comments: LineComment[]): Review[] {
  const state = STATES[review.state];
  if (!state) return [];
  return [
    {
      id: review.id,
      url: review.html_url,
      body: review.body ?? '',
      marker: markerOf(review.body),
      author: toUser(review.user),
      state: review.dismissed ? 'dismissed' : state,
      commit: review.commit_id || null,
      submittedAt: Date.parse(review.submitted_at ?? ''),
      comments,
    },
  ];
}

export function toLineComment(
  comment: WireLineComment,
  place: Pick<LineComment, 'lines' | 'side' | 'thread'>,
): LineComment {
  return { ...toComment(comment), path: comment.path, diffHunk: comment.diff_hunk, ...place };
}

export const findOurs = (reviews: WireReview[], selfId: Id, marker: string) =>
  reviews.find((review) => review.state in STATES && review.user?.id === selfId && markerOf(review.body) === marker);

export async function withoutTeamMentionsIn(scope: Scope, review: ReviewDraft): Promise<ReviewDraft> {
  const comments = [];
  for (const comment of review.comments)
    comments.push({ ...comment, body: await withoutTeamMentions(scope, comment.body) });
  return { ...review, body: await withoutTeamMentions(scope, review.body), comments };
}

/** The review's text, followed by the comments that cannot stand on their lines. */
export function withFolded(body: string, comments: ReviewDraft['comments']): string {
  const place = (path: string, line: number) => `\`${path.replace(/[`\r\n]/g, ' ')}:${line}\``;
  return [body, ...comments.map(({ path, line, body }) => `${place(path, line)}\n\n${body}`)].join('\n\n');
}
