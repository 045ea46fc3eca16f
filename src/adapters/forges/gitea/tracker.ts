import { commentsOf } from '../rest/comments.js';
import { changedIssues, ensureIssue } from '../rest/issues.js';
import { cut, marked } from '../rest/markers.js';
import type { NumberedIssues } from '../rest/numbered.js';
import type { Scope } from '../rest/scope.js';
import { withoutTeamMentions } from '../rest/teams.js';
import { toIssue, toUser, type WireIssue, withLabel } from '../rest/wire.js';
import { giteaAttachments } from './attachments.js';
import { editedByOutsiderSince } from './edits.js';
import { giteaLabels } from './labels.js';
import type { OpenLists } from './open-list.js';
import { timeline } from './timeline.js';

/** Gitea states no limit; GitHub's keeps a body readable. */
export const MAX_BODY_LENGTH = 65_536;
export const MAX_TITLE_LENGTH = 255;
/** Gitea has no rate limit, but each edit is sent to every webhook. */
const EDIT_INTERVAL_MS = 2000;

export function giteaTracker(scope: Scope, canWrite: NumberedIssues['canWrite'], openLists: OpenLists): NumberedIssues {
  const { labelIds, ...labelling } = giteaLabels(scope);
  return {
    maxBodyLength: MAX_BODY_LENGTH,
    editIntervalMs: EDIT_INTERVAL_MS,
    self: scope.self,
    // To the second: Gitea never answers "not modified", so a rounded time would only list more.
    changedIssues: (since) => changedIssues(scope, since, { type: 'issues', since: new Date(since).toISOString() }),
    assignEvents: async (number) =>
      (await timeline(scope, number))
        .filter(({ type, removed_assignee }) => type === 'assignees' && !removed_assignee)
        .map(({ id, assignee, user, created_at }) => ({
          id: String(id),
          assignee: toUser(assignee),
          actor: toUser(user),
          at: Date.parse(created_at),
        })),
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
          body: marked(marker, await withoutTeamMentions(scope, body), MAX_BODY_LENGTH),
          labels: await labelIds(labels),
        }),
      ),
    async react(_number, { id }, content) {
      await scope.write('POST', '/issues/comments/{id}/reactions', { id, content });
    },
    async closeIssue(number) {
      await scope.write('PATCH', '/issues/{number}', { number, state: 'closed' });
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
