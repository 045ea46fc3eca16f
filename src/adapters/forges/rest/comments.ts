import type { Id } from '../../trackers/index.js';
import { marked } from './markers.js';
import type { NumberedIssues } from './numbered.js';
import type { Scope } from './scope.js';
import { withoutTeamMentions } from './teams.js';
import { toComment, type WireComment } from './wire.js';

/** Comments have the same paths on GitHub and Gitea. */
export function commentsOf(scope: Scope, maxLength: number): Pick<NumberedIssues, 'comments' | 'ensureComment'> {
  const comments = async (number: number) =>
    (await scope.list<WireComment>('/issues/{issue_number}/comments', { issue_number: number })).map(toComment);

  async function earlierPost(number: number, marker: string, knownId?: Id) {
    const self = await scope.self();
    const isOurs = (comment: ReturnType<typeof toComment>) =>
      comment.marker === marker && comment.author?.id === self.id;
    const known = knownId && (await scope.find<WireComment>('/issues/comments/{comment_id}', { comment_id: knownId }));
    return known && isOurs(toComment(known)) ? toComment(known) : (await comments(number)).find(isOurs);
  }

  return {
    comments,
    ensureComment: (number, marker, text, knownId) =>
      scope.withLock(`comment ${number} ${marker}`, async () => {
        const body = marked(marker, await withoutTeamMentions(scope, text), maxLength);
        const earlier = await earlierPost(number, marker, knownId);
        if (earlier?.body === body) return { id: earlier.id };
        const { id } = await (earlier
          ? scope.write<WireComment>('PATCH', '/issues/comments/{comment_id}', { comment_id: earlier.id, body })
          : scope.write<WireComment>('POST', '/issues/{issue_number}/comments', { issue_number: number, body }));
        return { id };
      }),
  };
}
