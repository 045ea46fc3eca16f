import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { MAX_REQUEST_BYTES, operations, rawRoutes, taskDetailSchema } from '../../../src/contract/index.js';
import { makeRepository } from '../../support/git.js';
import { startModelServer } from '../../support/model-server.js';
import { Installation, type TestService } from '../../support/service.js';

const WEBHOOK_SECRET = 'webhook-secret-for-tests';
const installation = new Installation({
  GH_WEBHOOK_SECRET: WEBHOOK_SECRET,
  PROPR_PUBLIC_URL: 'https://pullwright.example.com',
});
const routes = Object.values({ ...operations, ...rawRoutes });
let service: TestService;
let repository: string;

beforeAll(async () => {
  repository = makeRepository(undefined, { dir: join(installation.dir, 'shop 100%') });
  service = await installation.serve();
  await service.client.addRepository({ source: repository });
  await service.client.addAgent({ alias: 'counter', type: 'command', command: 'wc -c > size', default: true });
});
afterAll(() => installation.dispose());

/** Unlike fetch, this can set Host, and leave a body unfinished. */
async function rawRequest(method: string, path: string, headers: Record<string, string>, body?: Buffer) {
  const outgoing = request(service.url + path, { method, headers }).on('error', () => {});
  outgoing.flushHeaders();
  if (body) outgoing.write(body);
  const [response] = await once(outgoing, 'response');
  outgoing.destroy();
  return response.statusCode;
}

describe('access', () => {
  test("only the owner can read the token's file", () => {
    expect(statSync(join(installation.dataDir, 'admin-token')).mode & 0o777).toBe(0o600);
  });

  test.each([
    ['/api/tasks', 'rebound.example.org', 403],
    ['/api/openapi.json', 'localhost.example.org', 403],
    ['/api/tasks', 'Pullwright.example.com', 200],
    ['/api/tasks', 'localhost:9000', 200],
    ['/api/tasks', '[::1]:9000', 200],
    ['/health', 'probe.example.org', 200],
  ])('%s with Host %s gives %i', async (path, Host, status) => {
    expect(await rawRequest('GET', path, { Host, Authorization: `Bearer ${service.token}` })).toBe(status);
  });
});

describe('bad input', () => {
  test.each([
    ['POST', '/api/task-submissions', { instruction: 'Do it' }, 'repository'],
    ['POST', '/api/task-submissions', { repository: 'a/b', instruction: ' \n' }, 'instruction'],
    ['POST', '/api/task-submissions', { repository: 'a/b', instruction: 'Do it', maxCostUsd: -1 }, 'maxCostUsd'],
    ['POST', '/api/task-submissions', { repository: 'a/b', instruction: 'Do it', maxCostUSD: 1 }, 'maxCostUSD'],
    [
      'POST',
      '/api/config/agents',
      { agents: [{ alias: 'a', type: 'claude', envVars: { A: 1 } }] },
      'agents.0.envVars.A',
    ],
    ['PUT', '/api/config/settings/agent_loop_limit', { value: [[[1]]] }, 'value'],
    ['GET', '/api/tasks?limit=many', undefined, 'limit'],
    ['GET', '/api/tasks?limit=501', undefined, 'limit'],
    ['GET', '/api/tasks?state=queued,asleep', undefined, 'state.1'],
    ['GET', '/api/inbox?unreadOnly=maybe', undefined, 'unreadOnly'],
  ])('%s %s %j names the field', async (method, path, body, field) => {
    const answer = await service.api(method, path, body);
    expect(answer.status).toBe(400);
    expect(answer.body).toEqual({ code: 'invalid_input', message: expect.stringContaining(field), field });
  });

  test.each(['{"value": "half-a-secret', '[1]', 'null', '['.repeat(100_000)])(
    'body %# is no JSON object',
    async (body) => {
      const headers = { Authorization: `Bearer ${service.token}` };
      const response = await fetch(`${service.url}/api/task-submissions`, { method: 'POST', headers, body });
      expect(response.status).toBe(400);
      expect(await response.text()).not.toContain('half-a-secret');
    },
  );

  test.each([
    ['/api/tasks/nothing/stop', '', 404],
    ['/api/tasks/nothing/retry', '{"allowSecret":true}', 404],
    ['/webhook', '{}', 401],
  ])('a body of no stated length is read: %s', async (path, body, status) => {
    const headers = { Authorization: `Bearer ${service.token}`, 'Transfer-Encoding': 'chunked' };
    const [response] = await once(request(service.url + path, { method: 'POST', headers }).end(body), 'response');
    expect(response.resume().statusCode).toBe(status);
  });

  test('a body over the limit is refused before it ends', async () => {
    const post = (headers: object, body?: Buffer) =>
      rawRequest('POST', '/api/task-submissions', { Authorization: `Bearer ${service.token}`, ...headers }, body);
    expect(await post({ 'Content-Length': String(MAX_REQUEST_BYTES + 1) })).toBe(413);
    expect(await post({ 'Transfer-Encoding': 'chunked' }, Buffer.alloc(MAX_REQUEST_BYTES + 1))).toBe(413);
  });

  test.each([
    '/api/tasks/nothing',
    '/api/tasks/nothing/logs',
    '/api/repositories/a%2Fb',
    '/api/nothing',
    '/nothing.js',
  ])('%s is a 404 of the usual shape', async (path) => {
    const answer = await service.api('GET', path);
    expect(answer).toMatchObject({ status: 404, body: { code: 'not_found', field: null } });
  });
});

describe('the webhook', () => {
  const deliver = async (body: string, secret: string) => {
    const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
    const headers = { 'X-Hub-Signature-256': signature, 'X-GitHub-Event': 'ping', 'X-GitHub-Delivery': 'one' };
    return (await fetch(`${service.url}/webhook`, { method: 'POST', headers, body })).status;
  };

  test("takes a signed delivery, even one over the API's own limit", async () => {
    expect(await deliver(JSON.stringify({ zen: 'é'.repeat(MAX_REQUEST_BYTES / 2) }), WEBHOOK_SECRET)).toBe(202);
  });

  test('refuses a bad signature', async () => {
    expect(await deliver('{}', 'another-secret')).toBe(401);
  });

  test('refuses more than 25 MB without waiting for it', async () => {
    expect(await rawRequest('POST', '/webhook', { 'Content-Length': String(25 * 2 ** 20 + 1) })).toBe(413);
  });
});

describe('tasks', () => {
  const submit = (instruction: string, key: string) =>
    service.api('POST', '/api/task-submissions', { repository, instruction }, { 'Idempotency-Key': key });

  test('one key makes one task, with only the public fields, as the description says', async () => {
    const instruction = `Count\n${'é'.repeat(200_000)}`;
    const answers = await Promise.all([submit(instruction, 'key-1'), submit(instruction, 'key-1')]);
    expect(answers.map(({ status }) => status)).toEqual([200, 200]);
    expect(answers[0].body.id).toBe(answers[1].body.id);
    expect((await submit('Something else', 'key-1')).status).toBe(409);

    const { id } = await service.waitForTask(answers[0].body.id);
    const { body: task } = await service.api('GET', `/api/tasks/${id}`);
    expect(task).toMatchObject({ state: 'completed', title: 'Count', repository });
    expect(Object.keys(task).sort()).toEqual(Object.keys(taskDetailSchema.shape).sort());
    const { events: _events, artifacts: _artifacts, ...summary } = task;
    expect((await service.api('GET', '/api/tasks?search=count')).body).toEqual({ tasks: [summary], next: null });

    const { body: description } = await service.api('GET', '/api/openapi.json');
    const { schema } = description.paths['/api/tasks/{id}'].get.responses[200].content['application/json'];
    expect(new Ajv2020().validate(schema, task)).toBe(true);
  });

  test('pages hold each task once, newest first', async () => {
    const ids = [];
    for (const number of [1, 2, 3]) ids.unshift((await submit(`Paged ${number}`, `paged-${number}`)).body.id);
    const filter = { repository, search: 'paged', limit: 2 };
    const first = await service.client.listTasks(filter);
    const second = await service.client.listTasks({ ...filter, before: first.next ?? undefined });
    expect([...first.tasks, ...second.tasks].map(({ id }) => id)).toEqual(ids);
    expect(second.next).toBeNull();

    for (const id of ids) await service.waitForTask(id);
    expect((await service.client.getLlmMetrics({})).outcomes.done).toBeGreaterThanOrEqual(3);
  });
});

test('a task that waits for a usage limit goes to a fallback agent that is given meanwhile', async () => {
  const model = await startModelServer([{ status: 429, headers: { 'retry-after': '3600' } }]);
  onTestFinished(() => model.close());
  const command = `curl -sf "$OPENAI_BASE_URL/chat/completions" -H "authorization: Bearer $OPENAI_API_KEY" -d '{"model":"m"}'`;
  const { client } = service;
  await client.addAgent({ alias: 'limited', type: 'command', command, providerUrl: model.url, providerKey: model.key });
  const { id } = await client.submitTask({ repository, instruction: 'Wait', agent: 'limited' });
  await expect.poll(async () => (await client.getTask({ id })).state).toBe('waiting');
  await client.updateAgent({ alias: 'limited', fallbackAgent: 'counter' });
  expect(await service.waitForTask(id)).toMatchObject({ state: 'completed', agent: 'counter' });
  await client.removeAgent({ alias: 'limited' });
});

test('the agent list can be saved back without its secrets', async () => {
  await service.client.addAgent({
    alias: 'keeper',
    type: 'command',
    command: 'true',
    envVars: { KEY: 'kept-secret-1' },
  });
  const { body } = await service.api('GET', '/api/config/agents');
  const saved = await service.api('POST', '/api/config/agents', body);
  expect(saved.status).toBe(200);
  expect(saved.body.agents).toContainEqual(
    expect.objectContaining({ alias: 'keeper', envVars: { KEY: '[REDACTED]' } }),
  );

  body.agents[0].envVars.NEVER_STORED = '[REDACTED]';
  expect((await service.api('POST', '/api/config/agents', body)).status).toBe(400);
});

test('the description has every route, and says where each field travels', async () => {
  const { paths } = JSON.parse(await (await fetch(`${service.url}/api/openapi.json`)).text());
  for (const { method, path } of routes) {
    const described = paths[path.replace(/:(\w+)/g, '{$1}')][method.toLowerCase()];
    const inPath = (described.parameters ?? []).filter((parameter) => parameter.in === 'path');
    expect(inPath.map(({ name }) => `:${name}`)).toEqual(path.match(/:\w+/g) ?? []);
  }
  const submission = paths['/api/task-submissions'].post;
  expect(submission.parameters).toMatchObject([{ name: 'Idempotency-Key', in: 'header', required: false }]);
  expect(submission.requestBody.content['application/json'].schema.required).toEqual(['repository', 'instruction']);
});
