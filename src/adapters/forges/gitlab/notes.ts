import type { Comment, Discussions, Id } from '../../trackers/index.js';
import { tolerate } from '../rest/failures.js';
import { markerOf } from '../rest/markers.js';
import { DEVELOPER, type Project } from './project.js';
import { MAX_BODY_LENGTH, markedBodyOf } from './text.js';
import { gitlabUploads } from './uploads.js';
import { toUser, type WireNote, type WireUser } from './wire.js';

type Kind = 'issues' | 'merge_requests';

interface WireLabelEvent {
  id: number;
  action: 'add' | 'remove';
  /** Null once the label is deleted. */
  label: { name: string } | null;
  user: WireUser;
  created_at: string;
}

/** Each edit is sent to every webhook, and counts towards the rate limit. */
const EDIT_INTERVAL_MS = 5000;
/** GitLab has no text of a review, so ours is a comment with this after its marker. */
export const REVIEW_TAG = '<!-- pullwright review -->';

export const isReviewText = ({ body }: WireNote) => markerOf(body) !== null && body.split('\n', 3)[2] === REVIEW_TAG;

/** An internal note is hidden from some who can read our answer, so it is never passed on. */
export const isPosted = (note: WireNote) => !note.system && !note.internal;

export function toComment(project: Project, kind: Kind, iid: number, note: WireNote): Comment {
  return {
    id: note.id,
    url: `${project.webUrl}/${project.name}/-/${kind}/${iid}#note_${note.id}`,
    body: note.body,
    marker: markerOf(note.body),
    uploads: [],
    author: toUser(note.author),
    createdAt: Date.parse(note.created_at),
    updatedAt: Date.parse(note.updated_at),
  };
}

/** Oldest first, with GitLab's own. */
export const notesOn = (project: Project, kind: Kind, iid: number) =>
  project.list<WireNote>(`/${kind}/{iid}/notes`, { iid, order_by: 'created_at', sort: 'asc' });

export function gitlabDiscussions(project: Project, kind: Kind): Discussions<number> {
  const notes = `/${kind}/{iid}/notes`;
  const isComment = (note: WireNote) => isPosted(note) && !note.position && !isReviewText(note);

  async function earlierPost(iid: number, marker: string, knownId?: Id) {
    const self = await project.self();
    const isOurs = (note: WireNote) => isComment(note) && markerOf(note.body) === marker && note.author?.id === self.id;
    const known = knownId && (await project.find<WireNote>(`${notes}/{note}`, { iid, note: knownId }));
    return known && isOurs(known) ? known : (await notesOn(project, kind, iid)).find(isOurs);
  }

  return {
    maxBodyLength: MAX_BODY_LENGTH,
    editIntervalMs: EDIT_INTERVAL_MS,
    self: project.self,
    canWrite: async (user) => (await project.roleOf(user)) >= DEVELOPER,
    ...gitlabUploads(project),
    async labelEvents(iid) {
      const events = await project.list<WireLabelEvent>(`/${kind}/{iid}/resource_label_events`, { iid });
      return events
        .toSorted((one, other) => one.id - other.id)
        .flatMap(({ id, action, label, user, created_at }) =>
          label
            ? {
                id: String(id),
                label: label.name,
                added: action === 'add',
                actor: toUser(user),
                at: Date.parse(created_at),
              }
            : [],
        );
    },
    comments: async (iid) =>
      (await notesOn(project, kind, iid)).filter(isComment).map((note) => toComment(project, kind, iid, note)),
    ensureComment: (iid, marker, text, knownId) =>
      project.withLock(`comment ${kind} ${iid} ${marker}`, async () => {
        const body = markedBodyOf(marker, text);
        const earlier = await earlierPost(iid, marker, knownId);
        if (earlier?.body === body) return { id: earlier.id };
        const { id } = await (earlier
          ? project.write<WireNote>('PUT', `${notes}/{note}`, { iid, note: earlier.id, body })
          : project.write<WireNote>('POST', notes, { iid, body }));
        return { id };
      }),
    async react(iid, { id }, reaction) {
      const name = reaction === '+1' ? 'thumbsup' : reaction;
      // GitLab answers a repeated one with 404.
      await project.write('POST', `${notes}/{note}/award_emoji`, { iid, note: id, name }).catch(tolerate(404));
    },
  };
}
