import { commentsOf } from '../rest/comments.js';
import { refusedWith, tolerate } from '../rest/failures.js';
import { changedIssues, ensureIssue } from '../rest/issues.js';
import { cut, marked } from '../rest/markers.js';
import type { NumberedIssues } from '../rest/numbered.js';
import type { Scope } from '../rest/scope.js';
import { withoutTeamMentions } from '../rest/teams.js';
import {
  sameName,
  toIssue,
  toUser,
  type WireIssue,
  type WireRepository,
  type WireUser,
  withLabel,
} from '../rest/wire.js';
import { githubAttachments } from './attachments.js';
import { bodyEditorsSince } from './edits.js';

export const MAX_BODY_LENGTH = 65_536;
export const MAX_TITLE_LENGTH = 256;
const MAX_LABEL_DESCRIPTION_LENGTH = 100;
/** GitHub takes 500 writes an hour. Showing progress gets less than half of them. */
const EDIT_INTERVAL_MS = 15_000;

interface IssueEvent {
  id: number;
  event: string;
  actor: WireUser;
  label?: { name: string };
  assignee?: WireUser;
  /** In these events `actor` may be the assignee. */
  assigner?: WireUser;
  created_at: string;
}

export function githubTracker(scope: Scope): NumberedIssues {
  const events = (number: number) => scope.list<IssueEvent>('/issues/{issue_number}/events', { issue_number: number });

  async function mayWrite(username: string): Promise<boolean> {
    const found = await scope.find<{ permission: string }>('/collaborators/{username}/permission', { username });
    return found?.permission === 'write' || found?.permission === 'admin';
  }

  /** A transferred issue redirects to its new repository, and so does every issue of a renamed one. */
  async function wasTransferred({ html_url }: WireIssue): Promise<boolean> {
    const isIn = (name: string) => html_url.toLowerCase().includes(`/${name.toLowerCase()}/`);
    return !isIn(scope.name) && !isIn((await scope.get<WireRepository>('')).full_name);
  }

  return {
    maxBodyLength: MAX_BODY_LENGTH,
    editIntervalMs: EDIT_INTERVAL_MS,
    self: scope.self,
    changedIssues: (since) => changedIssues(scope, since),
    assignEvents: async (number) =>
      (await events(number))
        .filter(({ event }) => event === 'assigned')
        .map(({ id, assignee, assigner, created_at }) => ({
          id: String(id),
          assignee: toUser(assignee),
          actor: toUser(assigner),
          at: Date.parse(created_at),
        })),
    canWrite: (user) => mayWrite(user.login),
    ...commentsOf(scope, MAX_BODY_LENGTH),
    ...githubAttachments(scope),
    ensureIssue: (marker, { title, body, labels }, firstTriedAt) =>
      ensureIssue(scope, marker, firstTriedAt, async () =>
        scope.write('POST', '/issues', {
          title: cut(title, MAX_TITLE_LENGTH),
          body: marked(marker, await withoutTeamMentions(scope, body), MAX_BODY_LENGTH),
          labels,
        }),
      ),
    async react(_number, { id, onLine }, content) {
      await scope.write('POST', `/${onLine ? 'pulls' : 'issues'}/comments/{comment_id}/reactions`, {
        comment_id: id,
        content,
      });
    },
    async labelledIssues(label) {
      // A comma in the filter would separate two labels.
      const filter = label.includes(',') ? {} : { labels: label };
      return withLabel(await scope.list<WireIssue>('/issues', { state: 'open', ...filter }), label);
    },
    async closeIssue(number) {
      await scope.write('PATCH', '/issues/{issue_number}', { issue_number: number, state: 'closed' });
    },
    async issue(number) {
      const found = await scope.find<WireIssue>('/issues/{issue_number}', { issue_number: number });
      return found && !(await wasTransferred(found)) ? toIssue(found) : null;
    },
    labelEvents: async (number) =>
      (await events(number)).flatMap(({ id, event, label, actor, created_at }) =>
        label && (event === 'labeled' || event === 'unlabeled')
          ? {
              id: String(id),
              label: label.name,
              added: event === 'labeled',
              actor: toUser(actor),
              at: Date.parse(created_at),
            }
          : [],
      ),
    async editedByOutsiderSince({ key }, since) {
      const number = Number(key);
      const renames = (await events(number)).filter(
        (each) => each.event === 'renamed' && Date.parse(each.created_at) >= since,
      );
      const editors = [...renames.map(({ actor }) => actor?.login), ...(await bodyEditorsSince(scope, number, since))];
      for (const login of new Set(editors)) if (!login || !(await mayWrite(login))) return true;
      return false;
    },
    async ensureLabel(name, { color, description }) {
      if (await scope.find('/labels/{name}', { name })) return;
      const style = { color: color.replace(/^#/, ''), description: cut(description, MAX_LABEL_DESCRIPTION_LENGTH) };
      await scope.write('POST', '/labels', { name, ...style }).catch((error: unknown) => {
        if (!refusedWith(error, 422) || !error.detail.includes('already_exists')) throw error;
      });
    },
    async changeLabels(number, { add, remove }) {
      const path = '/issues/{issue_number}/labels';
      const current = (await scope.list<{ name: string }>(path, { issue_number: number })).map(({ name }) => name);
      const among = (names: string[], name: string) => names.some((each) => sameName(each, name));
      const labels = add.filter((name) => !among(current, name));
      if (labels.length > 0) await scope.write('POST', path, { issue_number: number, labels });
      for (const name of current.filter((each) => among(remove, each) && !among(add, each))) {
        await scope.write('DELETE', `${path}/{name}`, { issue_number: number, name }).catch(tolerate(404));
      }
    },
  };
}
