import type { LineComment, Review } from '../types.js';
import { hunksOf, versionsOf } from './diffs.js';
import { isPosted, isReviewText, toComment } from './notes.js';
import type { Project } from './project.js';
import type { WireNote, WirePosition } from './wire.js';

export type ThreadNote = WireNote & { thread: string };

/** Submitting a review publishes its notes one after another, and then records the verdict. */
const SUBMISSION_GAP_MS = 5000;
const VERDICTS = new Map<string, Review['state']>([
  ['approved this merge request', 'approved'],
  ['requested changes', 'changes_requested'],
]);
const WITHDRAWAL = 'unapproved this merge request';
/** Asking someone to review again takes their approval away. */
const ASKED_AGAIN = /^requested review from @(\S+) and removed approval$/;

/** The login whose approval this note ends. */
function withdrawnBy({ system, body, author }: WireNote): string | undefined {
  if (!system) return undefined;
  return body === WITHDRAWAL ? author?.username : ASKED_AGAIN.exec(body)?.[1];
}

/** Oldest first. */
export async function threadNotes(project: Project, iid: number): Promise<ThreadNote[]> {
  const threads = await project.list<{ id: string; notes: WireNote[] }>('/merge_requests/{iid}/discussions', { iid });
  return threads
    .flatMap(({ id, notes }) => notes.map((note) => ({ ...note, thread: id })))
    .sort((one, other) => one.id - other.id);
}

function placeOf(position: WirePosition): Pick<LineComment, 'path' | 'lines' | 'side'> {
  const side = position.old_line && !position.new_line ? 'old' : 'new';
  const last = position[`${side}_line`];
  const first = position.line_range?.start[`${side}_line`] ?? last;
  const lines = first && last ? { first: Math.min(first, last), last } : null;
  return { path: position[`${side}_path`], lines, side };
}

/**
 * GitLab's API has no reviews, so they are put together from the notes: what one person wrote on lines at one time,
 * and their verdict. A person's summary cannot be told from a comment, and stays one.
 */
export async function readReviews(project: Project, iid: number): Promise<Review[]> {
  const notes = await threadNotes(project, iid);
  const verdictOf = (note: WireNote) => (note.system ? VERDICTS.get(note.body) : undefined);
  const versions = notes.some((note) => verdictOf(note) || note.position) ? await versionsOf(project, iid) : [];
  const hunkAt = hunksOf(project, iid, versions);
  const reviews: Review[] = [];

  function reviewFor(note: WireNote): Review {
    const { id, url, author, marker, createdAt } = toComment(project, 'merge_requests', iid, note);
    // Ours are held together by their marker, however long it took to post them.
    const begun = reviews.findLast((review) => review.author?.id === author?.id && review.marker === marker);
    const continues = begun?.state === 'commented' && (marker || createdAt - begun.submittedAt <= SUBMISSION_GAP_MS);
    if (begun && continues) return Object.assign(begun, { submittedAt: createdAt });
    const identity = { id: Number(id), url, author, marker, submittedAt: createdAt };
    const review: Review = { ...identity, body: '', state: 'commented', commit: null, comments: [] };
    reviews.push(review);
    return review;
  }

  for (const note of notes) {
    const state = verdictOf(note);
    if (state) {
      const seen = versions.find(({ created_at }) => Date.parse(created_at) <= Date.parse(note.created_at));
      Object.assign(reviewFor(note), { state, commit: seen?.head_commit_sha ?? null });
    } else if (withdrawnBy(note)) {
      for (const review of reviews)
        if (review.state === 'approved' && review.author?.login === withdrawnBy(note)) review.state = 'dismissed';
    } else if (isPosted(note) && note.position) {
      const review = reviewFor(note);
      const comment = toComment(project, 'merge_requests', iid, note);
      review.commit ??= note.position.head_sha;
      const diffHunk = await hunkAt(note.position);
      review.comments.push({ ...comment, ...placeOf(note.position), diffHunk, thread: note.thread });
    } else if (isPosted(note) && isReviewText(note)) {
      const { url } = toComment(project, 'merge_requests', iid, note);
      Object.assign(reviewFor(note), { id: note.id, url, body: note.body });
    }
  }
  return reviews.sort((one, other) => one.submittedAt - other.submittedAt);
}
