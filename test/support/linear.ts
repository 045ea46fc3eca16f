import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { createEmulator } from 'emulate';
import { linearGaps } from './linear-gaps.js';
import { freePort } from './ports.js';

const person = (login: string) => ({
  ...{ id: `id-${login}`, login, bot: false },
  ...{ email: `${login}@acme.test`, key: `lin_api_dummy_${login}` },
});
export const people = {
  bot: person('pullwright'),
  maintainer: person('maintainer'),
  outsider: person('outsider'),
  guest: person('guest'),
};

const STATES = [
  { name: 'Todo', type: 'unstarted' },
  { name: 'Done', type: 'completed' },
  { name: 'Dropped', type: 'canceled' },
];

/** With LINEAR_SCHEMA, the path of `schema.graphql` from Linear's SDK, every request of ours must be valid there. */
async function schemaCheck() {
  if (!process.env.LINEAR_SCHEMA) return () => [];
  const { buildSchema, getVariableValues, parse, validate } = await import('graphql');
  const schema = buildSchema(readFileSync(process.env.LINEAR_SCHEMA, 'utf8'), { assumeValid: true });
  return (query: string, variables) => {
    const document = parse(query);
    const { errors = [] } = getVariableValues(schema, document.definitions[0].variableDefinitions, variables);
    return [...validate(schema, document), ...errors];
  };
}

/** Linear as `emulate` has it, behind a server that fills its gaps. It has the teams T1 to T`teams`, and ENG. */
export async function startLinear({ teams = 0 } = {}) {
  const keys = ['ENG', ...Array.from({ length: teams }, (_, at) => `T${at + 1}`)];
  const port = await freePort();
  const emulatorUrl = `http://127.0.0.1:${port}`;
  const everyone = Object.values(people);
  const seed = {
    users: everyone.map(({ id, email, login }) => ({ id, email, name: login })),
    tokens: everyone.map(({ key, email }) => ({ token: key, user: email, scopes: ['read', 'write', 'admin'] })),
    teams: keys.map((key) => ({ key, name: `Team ${key}`, states: STATES })),
    projects: ['Checkout', 'Search'].map((name) => ({ id: `id-${name}`, name, team: 'ENG' })),
  };
  const emulator = await createEmulator({ service: 'linear', port, baseUrl: emulatorUrl, seed: { linear: seed } });
  const gaps = linearGaps(async (authorization: string, query: string, variables: object) => {
    const headers = { authorization, 'content-type': 'application/json' };
    const body = JSON.stringify({ query, variables });
    return (await fetch(`${emulatorUrl}/graphql`, { method: 'POST', headers, body })).json();
  });
  gaps.state.guests.add(people.guest.email);

  const problemsOf = await schemaCheck();
  /** The next requests get these answers. */
  const scripted = [];
  const requests = [];
  async function answer(request) {
    requests.push({ url: request.url, authorization: request.headers.authorization });
    if (scripted.length > 0) return scripted.shift();
    if (request.headers.authorization !== people.bot.key) {
      const errors = [{ message: 'Authentication required', extensions: { type: 'authentication error' } }];
      return { status: 401, body: { errors } };
    }
    const { query, variables } = await json(request);
    const errors = problemsOf(query, variables);
    return { body: errors.length > 0 ? { errors } : await gaps.answer(people.bot.key, query, variables) };
  }
  const server = createServer(async (request, response) => {
    const {
      status = 200,
      headers,
      body,
    } = await answer(request).catch((error) => ({
      body: { errors: [{ message: error.stack }] },
    }));
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;

  async function ask(as, query: string, variables = {}) {
    const { data, errors } = await gaps.answer(as.key, query, variables);
    if (errors) throw new Error(JSON.stringify(errors));
    return Object.values(data)[0];
  }

  return {
    ...gaps.state,
    ...{ url, scripted, requests },
    env: { LINEAR_API_KEY: people.bot.key, LINEAR_API_URL: `${url}/graphql` },
    team: (key = 'ENG') => teamMember(ask, gaps.state, key),
    addWebhook: (input: object) =>
      ask(people.maintainer, 'mutation ($input: WebhookCreateInput!) { webhookCreate(input: $input) { success } }', {
        input: { allPublicTeams: true, resourceTypes: ['Issue', 'Comment', 'IssueLabel'], ...input },
      }),
    async stop() {
      server.close();
      server.closeAllConnections();
      await emulator.close();
    },
  };
}

/** Does in a team what a person would. */
function teamMember(ask, state, teamId: string) {
  const { maintainer } = people;
  const read = (id: string, fields: string) =>
    ask(maintainer, `query ($id: String!) { issue(id: $id) { ${fields} } }`, { id });
  const update = (id: string, input: object, as = maintainer) =>
    ask(as, 'mutation ($id: String, $input: IssueUpdateInput!) { issueUpdate(id: $id, input: $input) { success } }', {
      id,
      input,
    });
  const create = async (type: string, input: object, fields: string, as = maintainer) => {
    const name = type.replace(/^./, (letter) => letter.toLowerCase());
    const query = `mutation ($input: ${type}CreateInput!) { ${name}Create(input: $input) { ${name} { ${fields} } } }`;
    return (await ask(as, query, { input }))[name];
  };
  async function labelId(name: string) {
    const query = 'query ($id: String!) { team(id: $id) { labels(first: 250) { nodes { id name } } } }';
    const known = (await ask(maintainer, query, { id: teamId })).labels.nodes.find((label) => label.name === name);
    return (known ?? (await create('IssueLabel', { name, teamId }, 'id'))).id;
  }
  async function setLabel(field: string, id: string, name: string, as = maintainer) {
    const label = await labelId(name);
    await ask(as, `mutation ($id: String!, $label: String!) { ${field}(id: $id, labelId: $label) { success } }`, {
      id,
      label,
    });
  }
  const label = (key: string, name: string, as?) => setLabel('issueAddLabel', key, name, as);

  return {
    /** Unless it is `fresh`, it dates from an hour ago, so that its labels and what follows are in its history. */
    async createIssue({ title = 'An issue', body, labels = [], as = maintainer, projectId, fresh = false } = {}) {
      const input = { teamId, title, description: body, projectId, labelIds: [] };
      for (const name of fresh ? labels : []) input.labelIds.push(await labelId(name));
      const { id, identifier } = await create('Issue', input, 'id identifier', as);
      if (!fresh) state.createdAt.set(id, new Date(Date.now() - 3_600_000).toISOString());
      for (const name of fresh ? [] : labels) await label(identifier, name, as);
      return identifier;
    },
    label,
    update,
    unlabel: (key: string, name: string) => setLabel('issueRemoveLabel', key, name),
    labels: async (key: string) =>
      (await read(key, 'labels { nodes { name } }')).labels.nodes.map(({ name }) => name).sort(),
    status: async (key: string) => (await read(key, 'state { type }')).state.type,
    url: async (key: string) => (await read(key, 'url')).url,
    assign: (key: string, { id }) => update(key, { assigneeId: id }),
    close: (key: string) => update(key, { stateId: 'Done' }),
    editIssue: (key: string, { title, body }, as?) =>
      update(key, { ...(title && { title }), ...(body && { description: body }) }, as),
    comment: (issueId: string, body: string, as?) => create('Comment', { issueId, body }, 'id', as),
    comments: async (key: string) =>
      (await read(key, 'comments { nodes { body } }')).comments.nodes.map(({ body }) => body),
    state: {
      get comments() {
        const last = state.reactions.filter(({ commentId }) => commentId === state.reactions.at(-1).commentId);
        return [{ reacted: last.map(({ emoji }) => ({ content: emoji })) }];
      },
    },
  };
}
