import { tolerate } from '../rest/failures.js';
import { markerOf } from '../rest/markers.js';
import { withFolded } from '../rest/reviews.js';
import type { PullRequests } from '../types.js';
import { positionsAt } from './diffs.js';
import { isReviewText, REVIEW_TAG } from './notes.js';
import type { Project } from './project.js';
import { readReviews, type ThreadNote, threadNotes } from './read-reviews.js';
import { markedBodyOf } from './text.js';
import type { WireNote } from './wire.js';

export function gitlabReviews(project: Project): Pick<PullRequests, 'reviews' | 'ensureReview' | 'ensureReply'> {
  async function ours(notes: ThreadNote[], marker: string) {
    const self = await project.self();
    return notes.filter(({ author, body }) => author?.id === self.id && markerOf(body) === marker);
  }

  return {
    reviews: (iid) => readReviews(project, iid),

    async ensureReply(iid, thread, marker, text) {
      const notes = (await threadNotes(project, iid)).filter((note) => note.thread === thread);
      if (notes.length === 0 || (await ours(notes, marker)).length > 0) return;
      const reply = { iid, thread, body: markedBodyOf(marker, text) };
      await project.write('POST', '/merge_requests/{iid}/discussions/{thread}/notes', reply).catch(tolerate(404));
    },

    // The text is posted last, so it shows that the review is whole.
    async ensureReview(iid, marker, review) {
      const posted = await ours(await threadNotes(project, iid), marker);
      const earlier = posted.find(isReviewText);
      if (earlier) return { id: earlier.id };
      const positionOf = await positionsAt(project, iid, review.commit);
      const folded = [];
      for (const comment of review.comments) {
        const body = markedBodyOf(marker, comment.body);
        const isThis = ({ position, ...note }: WireNote) =>
          note.body === body && position?.new_path === comment.path && position.new_line === comment.line;
        if (posted.some(isThis)) continue;
        const position = positionOf(comment.path, comment.line);
        const thread = position && project.write('POST', '/merge_requests/{iid}/discussions', { iid, body, position });
        if (!(await thread?.catch(tolerate(400)))) folded.push(comment);
      }
      const body = markedBodyOf(marker, `${REVIEW_TAG}\n\n${withFolded(review.body, folded)}`);
      return { id: (await project.write<WireNote>('POST', '/merge_requests/{iid}/notes', { iid, body })).id };
    },
  };
}
