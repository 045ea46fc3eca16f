import type { PullRequest, PullRequests } from '../../../src/adapters/forges/index.js';
import { cut, marked, markerOf } from '../../../src/adapters/forges/rest/markers.js';
import { withFolded } from '../../../src/adapters/forges/rest/reviews.js';
import { PullwrightError } from '../../../src/contract/index.js';
import { git } from '../../support/git.js';
import { addComment, discussions, MAX_BODY_LENGTH, newId, newThread, people, setLabel } from './discussions.js';

const VERDICTS = { APPROVE: 'approved', REQUEST_CHANGES: 'changes_requested', COMMENT: 'commented' };

/** Pull requests between the branches of a bare repository. They count from 1, as the issues do. */
export function madeUpPullRequests(folder: string, checkAccess: () => void) {
  const pulls = [];
  const statuses = new Map();
  const protection = {};

  const tryGit = (...args: string[]) => {
    try {
      return git(folder, ...args);
    } catch {
      return null;
    }
  };
  function stored(number: number) {
    checkAccess();
    if (pulls[number - 1]) return pulls[number - 1];
    throw new PullwrightError('forge_not_found', `There is no pull request ${number}.`);
  }
  const headOf = (pull) => git(folder, 'rev-parse', `refs/heads/${pull.headBranch}`);
  const mergedTree = (pull) => tryGit('merge-tree', '--write-tree', pull.baseBranch, headOf(pull));
  function shown(pull): PullRequest {
    const { number, title, body, author, state, draft, labels, baseBranch, headBranch } = pull;
    const headCommit = headOf(pull);
    if (headCommit !== pull.seenHead) Object.assign(pull, { seenHead: headCommit, updatedAt: Date.now() });
    const facts = { url: `https://grove.test/pulls/${number}`, headCommit, fork: null, updatedAt: pull.updatedAt };
    return { number, title, body, author, state, draft, labels, baseBranch, headBranch, ...facts };
  }
  function create(draft, author) {
    pulls.push({
      ...newThread(),
      ...draft,
      number: pulls.length + 1,
      author,
      state: 'open',
      reviews: [],
      reviewers: [],
    });
    return pulls.at(-1);
  }
  function addReview(pull, { state, body, comments, author, marker = null }) {
    const now = Date.now();
    const common = { url: '', marker, author, uploads: [], createdAt: now, updatedAt: now, side: 'new', diffHunk: '' };
    const placed = comments.map(({ line, ...rest }) => ({
      ...common,
      ...rest,
      id: newId(),
      thread: `${rest.path}:${line}`,
      marker: markerOf(rest.body) ?? marker,
      lines: { first: line, last: line },
    }));
    const id = pull.reviews.length + 1;
    pull.updatedAt = now;
    pull.reviews.push({
      id,
      url: '',
      body,
      marker,
      author,
      state,
      commit: headOf(pull),
      submittedAt: now,
      comments: placed,
    });
    return { id };
  }

  const pullRequests: PullRequests = {
    ...discussions(stored),
    get: async (number) => (pulls[number - 1] ? shown(stored(number)) : null),
    async ensure(wanted) {
      checkAccess();
      const draft = { ...wanted, body: cut(wanted.body, MAX_BODY_LENGTH) };
      const pull = pulls.find(({ headBranch }) => headBranch === draft.headBranch) ?? create(draft, people.bot);
      return shown(pull.state === 'open' ? Object.assign(pull, draft) : pull);
    },
    async listOpen() {
      checkAccess();
      return pulls.filter(({ state }) => state === 'open').map(shown);
    },
    reviews: async (number) => structuredClone(stored(number).reviews),
    async ensureReview(number, marker, { commit, body, comments }) {
      const earlier = stored(number).reviews.find((review) => review.author === people.bot && review.marker === marker);
      if (earlier) return { id: earlier.id };
      const hasLine = ({ path, line }) => line <= (tryGit('show', `${commit}:${path}`)?.split('\n').length ?? 0);
      const text = marked(
        marker,
        withFolded(
          body,
          comments.filter((each) => !hasLine(each)),
        ),
        MAX_BODY_LENGTH,
      );
      return addReview(stored(number), {
        state: 'commented',
        body: text,
        comments: comments.filter(hasLine),
        author: people.bot,
        marker,
      });
    },
    async ensureReply(number, thread, marker, text) {
      const comments = stored(number).reviews.flatMap((review) =>
        review.comments.filter((each) => each.thread === thread),
      );
      if (comments.length === 0 || comments.some((each) => each.marker === marker)) return;
      const reply = {
        path: comments[0].path,
        line: comments[0].lines.last,
        body: marked(marker, text, MAX_BODY_LENGTH),
      };
      addReview(stored(number), { state: 'commented', body: '', comments: [reply], author: people.bot });
    },
    async showFiles(number, marker, files, render) {
      const addresses = new Map(files.map(({ name }) => [name, `https://grove.test/files/${name}`]));
      await pullRequests.ensureComment(number, marker, render(addresses));
    },
    diff: async (number) => tryGit('diff', `${stored(number).baseBranch}...${headOf(stored(number))}`),
    checks: async (commit) => Object.values(statuses.get(commit) ?? {}),
    checkLog: async () => null,
    mergeability: async (number) => (mergedTree(stored(number)) ? 'clean' : 'conflicting'),
    async merge(number, { commit }) {
      const pull = stored(number);
      if (pull.state !== 'open') return { status: pull.state };
      if (commit !== headOf(pull)) return { status: 'head_moved' };
      const approvals = pull.reviews.filter(({ state }) => state === 'approved').length;
      if (approvals < protection[pull.baseBranch]?.requiredReviews)
        return { status: 'waiting', reason: 'It needs approval.' };
      const tree = mergedTree(pull);
      if (!tree) return { status: 'waiting', reason: 'It has conflicts.' };
      git(
        folder,
        'update-ref',
        `refs/heads/${pull.baseBranch}`,
        git(folder, 'commit-tree', tree, '-p', pull.baseBranch, '-m', pull.title),
      );
      Object.assign(pull, { state: 'merged', mergedAt: Date.now() });
      return { status: 'merged' };
    },
    brokenRules: async ({ baseBranch, signed }) =>
      protection[baseBranch]?.signed && !signed
        ? [
            {
              subject: baseBranch,
              status: protection.isReadable ? 'problem' : 'warning',
              detail: 'Commits must be signed.',
              remedy: 'Set PROPR_SIGNING_KEY.',
            },
          ]
        : [],
    async requestReview(number, login) {
      if (login === people.maintainer.login) stored(number).reviewers = [login];
    },
    async setCommitStatus(commit, { context: name, state, description, url = null }) {
      statuses.set(commit, { ...statuses.get(commit), [name]: { name, state, description, url, logReference: null } });
    },
  };

  const person = {
    createPull: (headBranch: string) =>
      create({ headBranch, baseBranch: 'main', title: 'A change', body: '', draft: false }, people.maintainer).number,
    labelPull: (number: number, label: string) => setLabel(pulls[number - 1], label, true),
    closePull: (number: number) => Object.assign(pulls[number - 1], { state: 'closed', updatedAt: Date.now() }),
    commentOnPull: (number: number, body: string, as?) => addComment(pulls[number - 1], body, as),
    review: (number: number, { event, body = '', comments = [] }, author = people.maintainer) =>
      addReview(pulls[number - 1], { state: VERDICTS[event], body, comments, author }),
  };
  return { pullRequests, person, pulls, protection };
}
