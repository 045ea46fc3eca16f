import { marked, markerOf } from '../../../src/adapters/forges/rest/markers.js';
import type { Issue, Tracker } from '../../../src/adapters/trackers/index.js';
import { PullwrightError } from '../../../src/contract/index.js';
import {
  addComment,
  discussions,
  MAX_BODY_LENGTH,
  newId,
  newThread,
  people,
  sameName,
  setLabel,
} from './discussions.js';

/** A list of issues in memory, with keys such as `ENG-1`. `person` does there what a person would. */
export function madeUpProject(prefix: string, checkAccess = () => {}) {
  const issues = new Map();
  const labelNames = [];
  const spelled = (name: string) => {
    if (!labelNames.some((known) => sameName(known, name))) labelNames.push(name);
    return labelNames.find((known) => sameName(known, name));
  };

  function stored(key: string) {
    checkAccess();
    if (issues.has(key)) return issues.get(key);
    throw new PullwrightError('forge_not_found', `There is no issue ${key}.`);
  }
  function create({ title = 'An issue', body = '', labels = [], as = people.maintainer } = {}) {
    const key = `${prefix}${issues.size + 1}`;
    issues.set(key, { ...newThread(), key, title, body, author: as, open: true, edits: [], assigned: [] });
    for (const label of labels) setLabel(issues.get(key), spelled(label), true);
    return key;
  }
  const shown = ({ key, title, body, author, open, labels, updatedAt, assigned }): Issue => ({
    assignees: assigned.map(({ assignee }) => assignee),
    ...{ key, title, body, author, open, labels, updatedAt },
    ...{ url: `https://desk.test/${key}`, pullNumber: null, uploads: [] },
  });
  const all = () => {
    checkAccess();
    return [...issues.values()];
  };

  const tracker: Tracker = {
    ...discussions(stored),
    verify: async () => checkAccess(),
    labelledIssues: async (label) =>
      all()
        .filter(({ open, labels }) => open && labels.some((name) => sameName(name, label)))
        .map(shown),
    changedIssues: async (since) =>
      all()
        .filter(({ updatedAt }) => updatedAt >= since)
        .map(shown),
    assignEvents: async (key) => [...stored(key).assigned],
    issue: async (key) =>
      all()
        .map(shown)
        .find((issue) => issue.key === key) ?? null,
    editedByOutsiderSince: async ({ key }, since) =>
      stored(key).edits.some(({ by, at }) => by === people.outsider && at >= since),
    async ensureIssue(marker, draft) {
      const ours = all().find(({ author, body }) => author === people.bot && markerOf(body) === marker);
      return shown(
        ours ?? stored(create({ ...draft, body: marked(marker, draft.body, MAX_BODY_LENGTH), as: people.bot })),
      );
    },
    ensureLabel: async (name) => void spelled(name),
    async changeLabels(key, { add, remove }) {
      for (const name of remove)
        if (!add.some((kept) => sameName(kept, name))) setLabel(stored(key), name, false, people.bot);
      for (const name of add) setLabel(stored(key), spelled(name), true, people.bot);
    },
  };

  const person = {
    createIssue: create,
    label: (key: string, name: string, as?) => setLabel(issues.get(key), spelled(name), true, as),
    unlabel: (key: string, name: string) => setLabel(issues.get(key), name, false),
    assign(key: string, assignee = people.bot, actor = people.maintainer) {
      const issue = Object.assign(issues.get(key), { updatedAt: Date.now() });
      issue.assigned.push({ id: newId(), assignee, actor, at: Date.now() });
    },
    labels: (key: string) => issues.get(key).labels,
    comment: (key: string, body: string, as?) => addComment(issues.get(key), body, as),
    comments: (key: string) => issues.get(key).comments,
    close: (key: string) => Object.assign(issues.get(key), { open: false, updatedAt: Date.now() }),
    editIssue: (key: string, edit: object, by = people.maintainer) =>
      Object.assign(issues.get(key), edit).edits.push({ by, at: Date.now() }),
    state: {
      get comments() {
        return [...issues.values()].flatMap(({ comments }) => comments);
      },
    },
  };
  return { tracker, person };
}

/** A tracker that is no forge. `moreTrackers` is what its line in the registry would be. */
export function madeUpTracker() {
  const { tracker, person } = madeUpProject('ENG-');
  return {
    person,
    address: { kind: 'desk', project: 'ENG', allowed: [] },
    moreTrackers: { desk: () => ({ open: () => tracker }) },
  };
}
