import { expect, test } from 'vitest';
import { googleRefusal } from '../../../src/adapters/gateway/models/google-errors.js';
import { testAccounts } from '../../domain/agent-accounts/setup.js';
import { tempDir } from '../../support/temp.js';
import { ask, openGateway, recordingServer } from './harness.js';

const KEY = 'AIza-real-provider-key-0123456789';
const STREAM = '/v1beta/models/gemini-x:streamGenerateContent?alt=sse';
const piece = (parts, usageMetadata, candidate = {}) => ({
  candidates: [{ content: { parts }, ...candidate }],
  usageMetadata,
});
const FIRST = piece([{ text: 'Hm.', thought: true }, { text: 'Hé' }], {
  promptTokenCount: 40,
  candidatesTokenCount: 1,
});
const LAST = piece(
  [{ functionCall: { name: 'run', args: {} } }],
  {
    promptTokenCount: 40,
    cachedContentTokenCount: 30,
    toolUsePromptTokenCount: 3,
    candidatesTokenCount: 7,
    thoughtsTokenCount: 100,
    totalTokenCount: 150,
  },
  { finishReason: 'STOP', groundingMetadata: { webSearchQueries: ['a', 'b'] } },
);
const TOKENS = { inputTokens: 13, outputTokens: 107, cacheReadTokens: 30, cacheWriteTokens: 0, webSearches: 2 };

const streamOf =
  (...events) =>
  (_, response) =>
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(events.map((event) => `data: ${JSON.stringify(event)}\r\n\r\n`).join(''));
const jsonOf = (status, body) => (_, response) =>
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));

async function gateway(answer) {
  const { port, requests } = await recordingServer(answer);
  const [admitted, charges, activity] = [[], [], []];
  const admission = {
    charge: async (call) => void charges.push(call),
    release: async () => {},
    observe: (one) => activity.push(one),
  };
  const { run, ports } = await openGateway({
    servers: { [`127.0.0.1:${port}`]: port },
    models: {
      upstreams: [{ protocol: 'gemini', key: KEY, baseUrl: `http://127.0.0.1:${port}` }],
      meter: { admit: async (likely) => admitted.push(likely) && admission },
    },
  });
  const [{ baseUrl, token }] = run.endpoints;
  const url = new URL(baseUrl);
  const usual = JSON.stringify({ model: 'cheap', generationConfig: { maxOutputTokens: 500, candidateCount: 2 } });
  const call = (path, headers = {}, body = usual) =>
    ask(ports[url.port], url.pathname + path, {
      method: 'POST',
      body,
      headers: { 'x-goog-api-key': token, ...headers },
    });
  return { run, call, requests, admitted, charges, activity };
}

test('a stream is metered by the model in its path, and only our key reaches Google', async () => {
  const { call, requests, admitted, charges, activity } = await gateway(streamOf(FIRST, LAST));
  const headers = { 'x-goog-user-project': 'other', 'x-goog-fieldmask': 'candidates', 'x-goog-api-client': 'sdk' };
  expect((await call(`${STREAM}&key=other&fields=candidates`, headers)).body).toContain('Hé');

  expect(requests[0].url).toBe(STREAM);
  const sent = Object.entries(requests[0].headers).filter(([name]) => /^x-goog|^authorization/.test(name));
  expect(Object.fromEntries(sent)).toEqual({ 'x-goog-api-key': KEY, 'x-goog-api-client': 'sdk' });
  expect(admitted).toMatchObject([{ model: 'gemini-x', tokens: { outputTokens: 1000 } }]);
  expect(charges).toMatchObject([{ model: 'gemini-x', tokens: TOKENS, estimated: false }]);
  expect(activity.map(({ type, text }) => text ?? type)).toEqual(['Hé', 'progress', 'answered', 'tool_requested']);
});

test('a whole answer is metered, and a stream that is cut is charged all that it was allowed', async () => {
  const whole = await gateway(jsonOf(200, LAST));
  await whole.call('/v1beta/models/gemini-x:generateContent');
  expect(whole.charges).toMatchObject([{ tokens: TOKENS, estimated: false }]);

  const cut = await gateway(streamOf(FIRST));
  await cut.call(STREAM);
  expect(cut.charges).toMatchObject([{ tokens: { inputTokens: 40, outputTokens: 1000 }, estimated: true }]);
  expect(cut.activity.at(-1)).toMatchObject({ type: 'refused', status: null });
});

test("a sealed run loses Google's own tools, and keeps the agent's", async () => {
  const { run, call, requests } = await gateway(streamOf(LAST));
  const functionDeclarations = [{ name: 'run' }];
  run.seal([]);
  const mixed = [{ googleSearch: {} }, { function_declarations: functionDeclarations, url_context: {} }];
  for (const tools of [mixed, { codeExecution: {} }]) await call(STREAM, {}, JSON.stringify({ contents: [], tools }));
  expect(requests.map(({ body }) => JSON.parse(String(body)))).toEqual([
    { contents: [], tools: [{ functionDeclarations }] },
    { contents: [] },
  ]);
});

test('passes on nothing that it could not meter', async () => {
  const { call, requests, admitted } = await gateway(jsonOf(200, {}));
  const statusOf = async (...request) => (await call(...request)).status;
  expect(await statusOf(STREAM, { 'x-goog-api-key': 'wrong' })).toBe(401);
  expect(await statusOf(STREAM.replace('?alt=sse', ''))).toBe(400);
  for (const path of [
    'models/m:batchGenerateContent',
    'models/m:embedContent',
    'cachedContents',
    'models/*:countTokens',
  ]) {
    expect(await statusOf(`/v1beta/${path}`), path).toBe(404);
  }
  expect(await statusOf('/v1beta/models/m:countTokens')).toBe(200);
  expect([requests.length, admitted.length]).toEqual([1, 0]);
});

test("reads Google's errors: a wrong key, a failure in a stream, and each kind of quota", async () => {
  const wrongKey = await gateway(jsonOf(400, { error: { code: 400, details: [{ reason: 'API_KEY_INVALID' }] } }));
  await wrongKey.call(STREAM);
  const overloaded = await gateway(streamOf({ error: { code: 503, status: 'UNAVAILABLE' } }));
  await overloaded.call(STREAM);
  expect([...wrongKey.activity, ...overloaded.activity]).toMatchObject([{ status: 401 }, { status: 503 }]);
  expect([...wrongKey.charges, ...overloaded.charges]).toEqual([]);

  const now = Date.parse('2026-07-01T12:00:00Z');
  const resetOf = (quotaId) =>
    googleRefusal({ code: 429, details: [{ violations: [{ quotaId }] }, { retryDelay: '37s' }] }, now).resetsAt;
  expect(resetOf('GenerateRequestsPerMinutePerProjectPerModel')).toBe(now + 37_000);
  expect(resetOf('GenerateRequestsPerDayPerProjectPerModel-FreeTier')).toBe(Date.parse('2026-07-02T07:00:00Z'));
});

test("an agent's own Gemini key stays in the gateway only if the agent can be pointed at that", async () => {
  const { accounts } = await testAccounts();
  const envVars = { GEMINI_API_KEY: KEY };
  const isInside = {};
  for (const type of ['gemini', 'acp', 'antigravity', 'command']) {
    const command = type === 'acp' || type === 'command' ? 'agent' : undefined;
    await accounts.add({ alias: `my-${type}`, type, command, envVars });
    const agent = await accounts.open({ agent: `my-${type}` }, tempDir());
    const endpoints = agent.upstreams.map(({ protocol }) => ({ protocol, baseUrl: 'http://gateway', token: 'token' }));
    const launch = agent.launch({ prompt: '', model: null, effort: null, endpoints });
    isInside[type] = JSON.stringify([agent.env, launch.command, launch.homeFiles]).includes(KEY);
  }
  expect(isInside).toEqual({ gemini: false, acp: false, antigravity: true, command: true });
});
