import { createHmac, randomUUID } from 'node:crypto';
import { createPull, createReview, diffOf, pullOf, showPull } from './pulls.js';
import type { Account, Repo } from './state.js';

const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;

/** What people do to a repository, under the names that the Gitea helpers use. `state` is there for the rest. */
export function repositoryHelpers(state: Repo, maintainer: Account) {
  const account = ({ id, login, type }: Account) => ({ id, login, type });
  const label = async (number: number, name: string, as = maintainer) =>
    state.addLabels(state.issue(number), account(as), [name]);
  return {
    state,
    fullName: state.fullName,
    url: `${state.site}/${state.fullName}`,
    label,
    unlabel: async (number: number, name: string) => state.removeLabel(state.issue(number), account(maintainer), name),
    async createIssue({ title = 'Do something', body = '', labels = [] as string[], as = maintainer } = {}) {
      const { number } = state.addIssue(account(as), { title, body });
      for (const name of labels) await label(number, name);
      return number;
    },
    editIssue: async (number: number, changes: object, as = maintainer) =>
      state.editIssue(state.issue(number), account(as), changes),
    comment: async (number: number, body: string, as = maintainer) =>
      state.addComment(state.issue(number), account(as), body),
    async assign(number: number, assignee: Account, as = maintainer) {
      const issue = Object.assign(state.issue(number), { assignees: [account(assignee)] });
      state.record(issue, account(assignee), 'assigned', { assignee: account(assignee), assigner: account(as) });
    },
    /** Every line comment, oldest first. */
    lineComments: async (number: number) => state.lineComments.filter((comment) => comment.number === number),
    close: async (number: number) => state.editIssue(state.issue(number), account(maintainer), { state: 'closed' }),
    comments: async (number: number) => state.comments.filter((comment) => comment.number === number),
    labels: async (number: number) =>
      state
        .issue(number)
        .labels.map(({ name }) => name)
        .sort(),
    pulls: async (wanted = 'all') =>
      state.issues
        .filter((issue) => issue.pull && ['all', issue.state].includes(wanted))
        .map((issue) => showPull(state, issue)),
    createPull: async (head: string, as = maintainer) =>
      createPull(state, account(as), { title: head, body: '', head, base: state.defaultBranch }).number,
    review: async (number: number, review: object, as = maintainer) =>
      createReview(state, pullOf(state, number), account(as), review),
    async dismissReview(number: number, id: number) {
      state.reviews.find((review) => review.number === number && review.id === id).state = 'DISMISSED';
    },
    diff: async (number: number) => diffOf(state, pullOf(state, number)),
    branches: async () => state.git(['branch', '--format=%(refname:short)']).split('\n').filter(Boolean),
    readFile: async (path: string, ref = state.defaultBranch) => state.tryGit('show', `${ref}:${path}`),
    async commit(
      contents: Record<string, string | null>,
      { branch = state.defaultBranch, newBranch = '', message = 'Change files' } = {},
    ) {
      const parent = state.head(branch);
      const changes = Object.entries(contents).map(([path, text]) =>
        text === null ? `D ${path}\n` : `M 100644 inline ${path}\n${data(text)}`,
      );
      const header = `commit refs/heads/${newBranch || branch}\ncommitter Maintainer <maintainer@example.com> now\n${data(message)}`;
      state.git(
        ['fast-import', '--quiet', '--date-format=now'],
        `${header}${parent ? `from ${parent}\n` : ''}${changes.join('')}`,
      );
      return state.head(newBranch || branch) as string;
    },
    /** Sends a signed delivery about an issue or a pull request. The fake sends none by itself. */
    deliverWebhook(target: string, secret: string, number: number, action = 'labeled', event = 'issues') {
      const issue = state.issue(number);
      const subject = event.startsWith('pull_request')
        ? { pull_request: showPull(state, issue) }
        : { issue: state.showIssue(issue) };
      const body = JSON.stringify({ action, ...subject, repository: state });
      const headers = {
        'content-type': 'application/json',
        'x-github-event': event,
        'x-github-delivery': randomUUID(),
        'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
      };
      return fetch(target, { method: 'POST', headers, body });
    },
  };
}
