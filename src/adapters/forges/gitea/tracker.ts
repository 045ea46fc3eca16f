import { commentsOf } from '../rest/comments.js';
import { ensureIssue } from '../rest/issues.js';
import { cut, marked } from '../rest/markers.js';
import type { NumberedIssues } from '../rest/numbered.js';
import type { Scope } from '../rest/scope.js';
import { toIssue, toUser, type WireIssue, withLabel } from '../rest/wire.js';
import { giteaAttachments } from './attachments.js';
import { editedByOutsiderSince } from './edits.js';
import { giteaLabels } from './labels.js';
import type { OpenLists } from './open-list.js';
import { timeline } from './timeline.js';

/** Gitea states no limit; GitHub's keeps a body readable. */
export const MAX_BODY_LENGTH = 65_536;
export const MAX_TITLE_LENGTH = 255;

export function giteaTracker(scope: Scope, canWrite: NumberedIssues['canWrite'], openLists: OpenLists): NumberedIssues {
  const { labelIds, ...labelling } = giteaLabels(scope);
  return {
    maxBodyLength: MAX_BODY_LENGTH,
    self: scope.self,
    canWrite,
    ...commentsOf(scope, MAX_BODY_LENGTH),
    ...labelling,
    // Not filtered by the forge: its filter misses an organisation's label, another letter case and a duplicate.
    labelledIssues: async (label) => withLabel(await openLists.issues<WireIssue>(scope), label),
    ...giteaAttachments(scope),
    ensureIssue: (marker, { title, body, labels }, firstTriedAt) =>
      ensureIssue(scope, marker, firstTriedAt, async () =>
        scope.write('POST', '/issues', {
          title: cut(title, MAX_TITLE_LENGTH),
          body: marked(marker, body, MAX_BODY_LENGTH),
          labels: await labelIds(labels),
        }),
      ),
    async react(_number, { id }, content) {
      await scope.write('POST', '/issues/comments/{id}/reactions', { id, content });
    },
    async issue(number) {
      const found = await scope.find<WireIssue>('/issues/{number}', { number });
      return found && toIssue(found);
    },
    labelEvents: async (number) =>
      (await timeline(scope, number)).flatMap(({ id, type, label, body, user, created_at }) =>
        type === 'label' && label
          ? { id: String(id), label: label.name, added: body === '1', actor: toUser(user), at: Date.parse(created_at) }
          : [],
      ),
    editedByOutsiderSince: (issue, since) => editedByOutsiderSince(scope, canWrite, issue, since),
  };
}
