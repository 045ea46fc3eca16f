import { PullwrightError } from '../../../contract/index.js';
import { marked } from '../../forges/index.js';
import type { Comment, Tracker, User } from '../types.js';
import { type LinearApi, PAGE_INFO, type Page, present } from './api.js';
import { MAX_BODY_LENGTH, markerIn, toUser, USER, type WireUser } from './wire.js';

interface WireComment {
  id: string;
  body: string;
  createdAt: string;
  updatedAt: string;
  user: WireUser | null;
}

/** Replies in threads are in the same list. */
const COMMENTS = `query Comments($id: String!, $first: Int, $after: String) {
  issue(id: $id) {
    id url comments(first: $first, after: $after) { nodes { id body createdAt updatedAt user ${USER} } ${PAGE_INFO} }
  }
}`;
const CREATE = `mutation CreateComment($input: CommentCreateInput!) {
  commentCreate(input: $input) { success comment { id body } }
}`;
const UPDATE = `mutation UpdateComment($id: String!, $input: CommentUpdateInput!) {
  commentUpdate(id: $id, input: $input) { success }
}`;
const DELETE = 'mutation DeleteComment($id: String!) { commentDelete(id: $id) { success } }';
const REACT = 'mutation React($input: ReactionCreateInput!) { reactionCreate(input: $input) { success } }';

export function commentsOf(
  api: LinearApi,
  self: () => Promise<User>,
): Pick<Tracker, 'comments' | 'ensureComment' | 'react'> {
  async function read(key: string) {
    let issue = { id: '', url: '' };
    type Data = { issue: { id: string; url: string; comments: Page<WireComment> } | null };
    const found = await api.all(COMMENTS, { id: key }, (data: Data) => {
      const { comments, ...rest } = present(data.issue, key);
      issue = rest;
      return comments;
    });
    const comments = found.map((comment) => toComment(comment, issue.url));
    return { issueId: issue.id, comments: comments.sort((one, other) => one.createdAt - other.createdAt) };
  }

  async function create(issueId: string, marker: string, body: string) {
    const { comment } = await api.change<{ comment: { id: string; body: string } }>(CREATE, {
      input: { issueId, body },
    });
    if (markerIn(comment.body) === marker) return { id: comment.id };
    // Without its marker our comment would be read as a person's reply, and could start work without end.
    await api.change(DELETE, { id: comment.id });
    const problem = 'Linear dropped the marker by which Pullwright knows its own comments, so the comment was deleted';
    throw new PullwrightError('forge_rejected', `${problem}; follow the task in Pullwright, and report this as a bug.`);
  }

  return {
    comments: async (key) => (await read(key)).comments,
    ensureComment: (key, marker, text) =>
      api.inTurn(`comment ${key} ${marker}`, async () => {
        const body = marked(marker, text, MAX_BODY_LENGTH);
        const [us, { issueId, comments }] = [await self(), await read(key)];
        const earlier = comments.find((comment) => comment.marker === marker && comment.author?.id === us.id);
        if (!earlier) return create(issueId, marker, body);
        if (earlier.body !== body) await api.change(UPDATE, { id: earlier.id, input: { body } });
        return { id: earlier.id };
      }),
    async react(_key, { id }, emoji) {
      await api.change(REACT, { input: { commentId: id, emoji } });
    },
  };
}

function toComment({ id, body, createdAt, updatedAt, user }: WireComment, issueUrl: string): Comment {
  return {
    id,
    url: `${issueUrl}#comment-${id.slice(0, 8)}`,
    body,
    marker: markerIn(body),
    uploads: [],
    author: toUser(user),
    createdAt: Date.parse(createdAt),
    updatedAt: Date.parse(updatedAt),
  };
}
