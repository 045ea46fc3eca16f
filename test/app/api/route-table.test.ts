import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { isAdministrative, operations, placeOf, rawRoutes, takesBody } from '../../../src/contract/index.js';
import { startApi, type TestApi } from '../../support/api.js';
import { startFakeGitHub } from '../../support/fake-github.js';
import { makeRepository } from '../../support/git.js';
import { openEvents } from '../../support/http.js';
import { exampleInput, namesRepository, parametersOf } from './examples.js';

// Everything here is driven by the table, so a new operation is tested from the moment that it is declared.
const routes = Object.entries({ ...operations, ...rawRoutes }).map(([name, route]) => ({ name, ...route }));
const guarded = routes.filter(({ permission }) => permission !== 'public');
const forMembers = guarded.filter(({ permission, name }) => !isAdministrative(permission) && name !== 'streamEvents');

/** In the name of the other repository, and in every text that belongs to it. */
const CANARY = 'canary';
const ABSENT = { text: '00000000-0000-4000-8000-000000000000', number: 987_654 };

let github: Awaited<ReturnType<typeof startFakeGitHub>>;
let api: TestApi;
let member: Awaited<ReturnType<TestApi['invite']>>;
let own: string;
let foreign: string;

beforeAll(async () => {
  github = await startFakeGitHub();
  api = await startApi(github.env);
  await api.owner.addAgent({ alias: 'idle', type: 'command', command: 'true', default: true });
  const add = async (source: string) => (await api.owner.addRepository({ source })).repository.id;
  own = await add(makeRepository(undefined, { dir: join(api.dir, 'own') }));
  // On a forge, since a folder cannot have all that a repository can.
  const hosted = await github.createRepo({ name: CANARY });
  // A replay needs a history with tests.
  await hosted.commit({ 'a.test.js': '' });
  foreign = await add(hosted.url);
  member = await api.invite({ repositories: [own] });
});
afterAll(() => Promise.all([api.stop(), github.stop()]));

async function send(route, token: string | null, input = {}) {
  const path = route.path.replace(/:(\w+)/g, (_, name) => encodeURIComponent(input[name] ?? 'any'));
  const rest = Object.entries<string>(input).filter(([field]) => ['query', 'body'].includes(placeOf(route, field)));
  const headers = Object.entries<string>(route.headers ?? {}).flatMap(([field, name]) =>
    input[field] ? [[name, input[field]]] : [],
  );
  const response = await fetch(`${api.url}${path}?${takesBody(route) ? '' : new URLSearchParams(rest)}`, {
    method: route.method,
    headers: { ...Object.fromEntries(headers), ...(token !== null && { Authorization: `Bearer ${token}` }) },
    body: takesBody(route) ? JSON.stringify(Object.fromEntries(rest)) : undefined,
  });
  return { status: response.status, text: await response.text() };
}

async function mcp(token: string, method: string, params = {}) {
  const response = await fetch(`${api.url}/api/mcp`, {
    method: 'POST',
    headers: {
      Authorization: `Bearer ${token}`,
      Accept: 'application/json, text/event-stream',
      'Content-Type': 'application/json',
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
  });
  return JSON.parse(await response.text()).result;
}

const callTool = (token: string, route, input = {}) => mcp(token, 'tools/call', { name: route.mcp, arguments: input });

/** A task with a log, a denied host and a notice. */
async function busyTask(repositoryId: string, text: string) {
  const { db, logs, tasks, inbox } = api.instance;
  const { id } = await api.owner.submitTask({ repository: repositoryId, instruction: text });
  const log = await logs.writer(id, 10_000);
  log.write({ kind: 'text', text });
  await log.close();
  await tasks.record(id, 'network.denied', { host: `${text}.test`, port: 443, reason: text });
  await inbox.add(db, { key: id, severity: 'error', title: `${text} notice`, body: '', taskId: id, repositoryId });
  return id;
}

test('the service has no route beside the table and the pages, and no two share an address or a tool name', () => {
  const served = api.app.routes.filter(({ path }) => path !== '/*').map(({ method, path }) => `${method} ${path}`);
  expect(served).toEqual([...new Set(routes.map(({ method, path }) => `${method} ${path}`))]);
  const tools = routes.flatMap((route) => ('mcp' in route ? route.mcp : []));
  expect(tools).toEqual([...new Set(tools)]);
});

test('only health, the webhook, the description and sign-in are public', () => {
  const open = routes.filter(({ permission, path }) => permission === 'public' && !path.startsWith('/api/auth/'));
  expect(open.map(({ path }) => path).sort()).toEqual(['/api/openapi.json', '/health', '/webhook']);
});

test('every other route refuses a caller without a token, or with a wrong one', async () => {
  for (const route of [...guarded, { name: 'none', method: 'GET', path: '/api/no-such-route' }]) {
    for (const token of [null, `${api.token}x`]) {
      expect([route.name, (await send(route, token)).status]).toEqual([route.name, 401]);
    }
  }
});

test('a member is refused wherever an administrator is needed, in MCP too', async () => {
  const offered = (await mcp(member.token, 'tools/list')).tools.map(({ name }) => name);
  expect(offered).toContain('get_task');
  for (const route of guarded.filter(({ permission }) => isAdministrative(permission))) {
    expect([route.name, (await send(route, member.token)).status]).toEqual([route.name, 403]);
    if (!('mcp' in route)) continue;
    expect(offered).not.toContain(route.mcp);
    expect((await callTool(member.token, route)).content[0].text).toContain('"forbidden"');
  }
  const id = await busyTask(own, 'mine');
  await member.client.stopTask({ id });
  await expect(member.client.retryTask({ id, allowSecret: true })).rejects.toMatchObject({ code: 'forbidden' });
  await api.owner.retryTask({ id, allowSecret: true }).then(({ id }) => api.owner.stopTask({ id }));
  expect((await api.owner.listAuditEvents({ limit: 1 })).events).toMatchObject([
    { action: 'retryTask', details: { id, allowSecret: true } },
  ]);
});

test('a read-only token can change nothing, in MCP too', async () => {
  const { secret } = await api.owner.createToken({ name: 'Reader', readOnly: true });
  for (const route of guarded.filter(({ method, name }) => method !== 'GET' && name !== 'callMcp')) {
    expect.soft([route.name, (await send(route, secret)).status]).toEqual([route.name, 403]);
  }
  expect((await callTool(secret, operations.stopTask, { id: 'any' })).content[0].text).toContain('"forbidden"');
});

test("no route or tool gives a member another repository's data, or lets them act on it", async () => {
  // The owner makes one of everything that can be made for a repository.
  const ids = new Set<string | number>([await busyTask(foreign, CANARY)]);
  for (const route of forMembers.filter(
    (route) => route.method === 'POST' && namesRepository(route) && !route.path.includes(':id'),
  )) {
    const input = exampleInput(route, { text: `- ${CANARY}`, repository: foreign });
    const { status, text } = await send(route, api.token, input);
    expect(status, `${route.name}: ${text}`).toBeLessThan(300);
    if (JSON.parse(text).id) ids.add(JSON.parse(text).id);
  }
  await api.owner.triggerAutomation({ id: 1 });
  const tasksBefore = await api.instance.tasks.list({ repositoryIds: [foreign] });
  ids.add(tasksBefore[0].workItemId);

  async function ask(route, aim = {}) {
    const input = exampleInput(route, { text: 'anything', ...aim });
    const answer = await send(route, member.token, input);
    const tool = 'mcp' in route ? await callTool(member.token, route, input) : null;
    expect.soft(`${route.name}: ${answer.text} ${JSON.stringify(tool)}`).not.toContain(CANARY);
    if (tool) expect.soft(tool.isError ?? false, route.name).toBe(answer.status >= 400);
    return answer;
  }

  for (const route of forMembers) {
    const takesId = parametersOf(route).some((name) => name !== 'repository');
    if (!takesId) await ask(route);
    if (!takesId && !namesRepository(route)) continue;
    const accepted = (id) => route.input?.safeParse(exampleInput(route, { text: 'x', id })).success ?? true;
    const byId = takesId && !namesRepository(route);
    const aims = byId ? [...ids].filter(accepted) : [foreign];
    expect.soft(aims, `${route.name} accepts no example`).not.toEqual([]);
    // The answer is the very one that something absent gets.
    for (const id of aims) {
      const absent = typeof id === 'number' ? ABSENT.number : ABSENT.text;
      const aimAt = (id) => ask(route, byId ? { id } : { repository: id, id: 1 });
      const { text } = await aimAt(absent);
      expect.soft(await aimAt(id), route.name).toEqual({ status: 404, text: text.replace(`${absent}`, `${id}`) });
    }
  }
  expect(await api.instance.tasks.list({ repositoryIds: [foreign] })).toEqual(tasksBefore);
  expect((await api.owner.listInbox({ unreadOnly: true })).items[0]).toMatchObject({ title: `${CANARY} notice` });
  expect((await member.client.getDashboard({})).counts.queued).toBe(0);
  expect((await send(rawRoutes.readMetrics, member.token)).text).toContain('pullwright_tasks{state="queued"} 0');
});

test('live events hide them too, and follow a change of access at once', async () => {
  const { id: memberId, token } = await api.invite({ repositories: [own] });
  const stream = await openEvents(`${api.url}/api/events`, token);
  const hidden = await busyTask(foreign, CANARY);
  await api.instance.inbox.add(api.instance.db, { key: 'disk', severity: 'error', title: CANARY, body: '' });
  const visible = await busyTask(own, 'visible');
  await stream.until('visible notice');
  expect((await send({ method: 'GET', path: '/api/events' }, token, { task: hidden })).status).toBe(404);

  await api.owner.updateMember({ id: memberId, repositories: [] });
  await stream.until('"change"');
  await api.instance.tasks.record(visible, 'note', { message: CANARY });
  const witness = await openEvents(`${api.url}/api/events`, api.token, {
    'Last-Event-ID': stream.events.at(-1)?.id ?? '',
  });
  await witness.until(CANARY);
  witness.close();
  await api.owner.removeMember({ id: memberId });
  await stream.ended;
  expect(JSON.stringify(stream.events)).not.toMatch(new RegExp(`${CANARY}|${hidden}`));
});
