import { randomUUID } from 'node:crypto';

const CREATION_MS = 3 * 60_000;
const USER = '{ id displayName app }';
const CHANGES_AN_ISSUE = /issueUpdate|issueAddLabel|issueRemoveLabel/;

/** Linear's filters, as far as we use them. An unknown comparator fails the request. */
function matches(value, filter): boolean {
  return Object.entries(filter).every(([name, wanted]) => {
    if (name === 'or') return wanted.some((each) => matches(value, each));
    if (name === 'some') return value.nodes.some((node) => matches(node, wanted));
    if (name === 'eq') return value === wanted;
    if (name === 'eqIgnoreCase') return value.toLowerCase() === wanted.toLowerCase();
    if (name === 'nin') return !wanted.includes(value);
    if (name === 'gte') return value >= wanted;
    if (!(name in value)) throw new Error(`The stand-in cannot filter by ${name}`);
    return value[name] !== null && matches(value[name], wanted);
  });
}

function pageOf(all, { first, after }) {
  const end = Number(after ?? 0) + first;
  return { nodes: all.slice(end - first, end), pageInfo: { hasNextPage: end < all.length, endCursor: String(end) } };
}

/**
 * What `emulate` lacks of Linear: history, reactions, attachments, guests and nested filters. All else is passed on as
 * it came. `forward` asks the emulator.
 */
export function linearGaps(forward) {
  const state = {
    history: new Map(),
    createdAt: new Map(),
    reactions: [],
    attachments: [],
    guests: new Set(),
    markdown: { rewrite: (text: string) => text },
  };
  const dated = (issue) => issue && { ...issue, createdAt: state.createdAt.get(issue.id) ?? issue.createdAt };
  const success = (name: string) => ({ data: { [name]: { success: true } } });

  const operations = {
    async Issue(key, query, variables) {
      const { data } = await forward(key, query, variables);
      if (data.issue) return { data: { issue: dated(data.issue) } };
      const extensions = { type: 'invalid input', userPresentableMessage: 'Could not find referenced Issue.' };
      return { data: null, errors: [{ message: 'Entity not found: Issue', extensions }] };
    },
    async Issues(key, query, { filter, ...page }) {
      const { data } = await forward(key, query.replace('includeArchived: true,', ''), { first: 250 });
      const all = data.issues.nodes
        .map(dated)
        .filter((issue) => matches({ ...issue, comments: issue.lastComment }, filter));
      return { data: { issues: pageOf(all, page) } };
    },
    async Labels(key, query, { filter, ...page }) {
      const { data } = await forward(key, query.replace(/\$filter: \w+,|filter: \$filter,/g, ''), { first: 250 });
      const all = data.issueLabels.nodes.filter((label) => matches(label, filter));
      return { data: { issueLabels: pageOf(all, page) } };
    },
    async Account(key, query, variables) {
      const { user } = (await forward(key, query, variables)).data;
      return { data: { user: user && { ...user, guest: state.guests.has(user.email) } } };
    },
    CreateComment: (key, query, { input }) =>
      forward(key, query, { input: { ...input, body: state.markdown.rewrite(input.body) } }),
    History: (_key, _query, { id, ...page }) => ({
      data: { issue: { history: pageOf((state.history.get(id) ?? []).toReversed(), page) } },
    }),
    React(_key, _query, { input }) {
      const isSame = ({ commentId, emoji }) => commentId === input.commentId && emoji === input.emoji;
      if (!state.reactions.some(isSame)) state.reactions.push(input);
      return success('reactionCreate');
    },
    Attach(_key, _query, { input }) {
      if (!state.attachments.some(({ issueId, url }) => issueId === input.issueId && url === input.url)) {
        state.attachments.push(input);
      }
      return success('attachmentCreate');
    },
  };

  async function recorded(key, query, variables) {
    const fields = `id createdAt title description assignee ${USER} labels(first: 250) { nodes { id name } }`;
    const look = async () =>
      (await forward(key, `query ($id: String!) { viewer ${USER} issue(id: $id) { ${fields} } }`, variables)).data;
    const { issue: before } = await look();
    const answer = await forward(key, query, variables);
    const { issue: after, viewer } = await look();
    if (Date.now() - Date.parse(dated(after).createdAt) < CREATION_MS) return answer;
    const only = (one, other) =>
      one.labels.nodes.filter(({ id }) => !other.labels.nodes.some((kept) => kept.id === id));
    const [now, isReassigned] = [new Date().toISOString(), before.assignee?.id !== after.assignee?.id];
    const entry = {
      ...{ id: randomUUID(), createdAt: now, updatedAt: now, actor: viewer },
      ...{ addedLabels: only(after, before), removedLabels: only(before, after) },
      fromAssigneeId: isReassigned ? (before.assignee?.id ?? null) : null,
      toAssignee: isReassigned ? after.assignee : null,
      toTitle: before.title === after.title ? null : after.title,
      updatedDescription: before.description !== after.description,
      descriptionUpdatedBy: before.description === after.description ? null : [viewer],
    };
    state.history.set(after.id, [...(state.history.get(after.id) ?? []), entry]);
    return answer;
  }

  function answer(key: string, query: string, variables: object) {
    const own = operations[/^(?:query|mutation) (\w+)/.exec(query)?.[1]];
    return (own ?? (CHANGES_AN_ISSUE.test(query) ? recorded : forward))(key, query, variables);
  }
  return { state, answer };
}
