import { refusedWith, tolerate } from '../rest/failures.js';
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
import type { LineComment, PullRequests, ReviewDraft } from '../types.js';
import { MAX_BODY_LENGTH } from './tracker.js';

interface Placed extends WireLineComment {
  pull_request_review_id: number | null;
  /** Always the first comment of the thread. */
  in_reply_to_id?: number;
  line?: number | null;
  start_line?: number | null;
  original_line?: number | null;
  original_start_line?: number | null;
  side?: string;
  subject_type?: string;
}

type Remark = ReviewDraft['comments'][number];

/** An outdated comment has only the lines that it was written on. */
function read(comment: Placed): LineComment {
  const [start, last] = comment.line
    ? [comment.start_line, comment.line]
    : [comment.original_start_line, comment.original_line];
  const lines = last && comment.subject_type !== 'file' ? { first: start ?? last, last } : null;
  const thread = String(comment.in_reply_to_id ?? comment.id);
  return toLineComment(comment, { lines, side: comment.side === 'LEFT' ? 'old' : 'new', thread });
}

function isInPatch(patch: string, line: number): boolean {
  const hunks = [...patch.matchAll(/^@@ -\S+ \+(\d+)(?:,(\d+))? @@/gm)];
  return hunks.some(([, start, length = 1]) => line >= Number(start) && line < Number(start) + Number(length));
}

export function githubReviews(scope: Scope): Pick<PullRequests, 'reviews' | 'ensureReview' | 'ensureReply' | 'diff'> {
  const list = <Item>(what: string, number: number) =>
    scope.list<Item>(`/pulls/{pull_number}/${what}`, { pull_number: number });

  function post(number: number, marker: string, review: ReviewDraft, onLines: Remark[]) {
    const folded = review.comments.filter((remark) => !onLines.includes(remark));
    return scope.write<WireReview>('POST', '/pulls/{pull_number}/reviews', {
      pull_number: number,
      commit_id: review.commit,
      event: 'COMMENT',
      body: marked(marker, withFolded(review.body, folded), MAX_BODY_LENGTH),
      comments: onLines.map(({ path, line, body }) => ({
        path,
        line,
        side: 'RIGHT',
        body: marked(marker, body, MAX_BODY_LENGTH),
      })),
    });
  }

  /** One comment on a line outside the diff makes GitHub refuse the whole review. */
  async function create(number: number, marker: string, review: ReviewDraft): Promise<WireReview> {
    const files = await list<{ filename: string; patch?: string }>('files', number);
    const patches = new Map(files.map(({ filename, patch }) => [filename, patch]));
    const onLines = review.comments.filter(({ path, line }) => isInPatch(patches.get(path) ?? '', line));
    return post(number, marker, review, onLines).catch((error: unknown) => {
      if (onLines.length > 0 && refusedWith(error, 422)) return post(number, marker, review, []);
      throw error;
    });
  }

  return {
    async reviews(number) {
      const reviews = await list<WireReview>('reviews', number);
      const comments = await list<Placed>('comments', number);
      const of = ({ id }: WireReview) => comments.filter((comment) => comment.pull_request_review_id === id).map(read);
      return reviews.flatMap((review) => toReview(review, of(review)));
    },
    async ensureReview(number, marker, review) {
      const earlier = findOurs(await list('reviews', number), (await scope.self()).id, marker);
      return { id: (earlier ?? (await create(number, marker, await withoutTeamMentionsIn(scope, review)))).id };
    },

    async ensureReply(number, thread, marker, text) {
      const self = await scope.self();
      const comments = (await list<Placed>('comments', number)).map(read).filter((each) => each.thread === thread);
      if (comments.length === 0 || comments.some((each) => each.marker === marker && each.author?.id === self.id))
        return;
      const body = marked(marker, await withoutTeamMentions(scope, text), MAX_BODY_LENGTH);
      const reply = { pull_number: number, comment_id: thread, body };
      await scope.write('POST', '/pulls/{pull_number}/comments/{comment_id}/replies', reply).catch(tolerate(404));
    },

    async diff(number, maxBytes) {
      const files = await list<{ filename: string; patch?: string }>('files', number);
      const text = files.map(({ filename, patch = '' }) => `--- a/${filename}\n+++ b/${filename}\n${patch}\n`).join('');
      return Buffer.byteLength(text) <= maxBytes ? text : null;
    },
  };
}
