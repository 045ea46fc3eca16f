import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { setFlagsFromString } from 'node:v8';
import { afterAll, describe, expect, test } from 'vitest';
import { resetTimeOf } from '../../../src/adapters/gateway/models/rate-limit.js';
import { ask, openGateway, PUBLIC, recordingServer, send } from './harness.js';

// As in a process that has compiled many patterns.
setFlagsFromString('--no-regexp-optimization');
afterAll(() => setFlagsFromString('--regexp-optimization'));

const KEY = 'sk-real-provider-key-0123456789';
const sse = (...events) =>
  events.map((event) => `data: ${event === '[DONE]' ? event : JSON.stringify(event)}\n\n`).join('');
const startStream = (response) => response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' });
const counts = (inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0) => ({
  inputTokens,
  outputTokens,
  cacheReadTokens,
  cacheWriteTokens,
});

const anthropicUsage = { input_tokens: 10, cache_read_input_tokens: 30, cache_creation_input_tokens: 5 };
const responsesAnswer = {
  output: [{ type: 'message', content: [{ text: 'Hé 😀' }] }, { type: 'function_call' }],
  usage: { input_tokens: 40, input_tokens_details: { cached_tokens: 30 }, output_tokens: 7, total_tokens: 47 },
};
const chatUsage = { prompt_tokens: 40, prompt_tokens_details: { cached_tokens: 30 }, completion_tokens: 7 };
const chat = {
  path: '/chat/completions',
  tokens: counts(10, 7, 30),
  events: [
    { choices: [{ delta: { content: 'Hé 😀' } }], usage: null },
    { choices: [{ delta: { tool_calls: [{ function: { arguments: '{}' } }] }, finish_reason: 'tool_calls' }] },
    { choices: [], usage: chatUsage },
    '[DONE]',
  ],
  whole: { choices: [{ message: { content: 'Hé 😀', tool_calls: [{}] } }], usage: chatUsage },
};
const messages = {
  protocol: 'anthropic',
  path: '/v1/messages?beta=true',
  tokens: counts(10, 7, 30, 5),
  events: [
    { type: 'message_start', message: { usage: { ...anthropicUsage, output_tokens: 1 } } },
    { type: 'content_block_delta', delta: { type: 'text_delta', text: 'Hé 😀' } },
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 7, input_tokens: null } },
    { type: 'message_stop' },
  ],
  whole: { content: [{ text: 'Hé 😀' }], stop_reason: 'tool_use', usage: { ...anthropicUsage, output_tokens: 7 } },
};
const responses = {
  protocol: 'openai',
  path: '/responses',
  tokens: counts(10, 7, 30),
  events: [
    { type: 'response.output_text.delta', delta: 'Hé 😀' },
    { type: 'response.completed', response: responsesAnswer },
  ],
  whole: responsesAnswer,
};

async function modelGateway(answer, { protocol = 'anthropic', key = KEY, meter = {}, baseUrl, env } = {}) {
  const upstream = await recordingServer(answer);
  const charges = [];
  const activity = [];
  const gateway = await openGateway({
    env,
    names: { 'models.test': [PUBLIC] },
    servers: { '127.0.0.1:11434': upstream.port, '10.0.0.1:8080': upstream.port },
    network: { mode: 'restricted' },
    models: {
      upstreams: [
        { protocol, key, baseUrl: baseUrl ?? `http://127.0.0.1:11434/api${protocol === 'anthropic' ? '' : '/v1'}/` },
      ],
      meter: {
        admit: async () => ({
          charge: meter.charge ?? (async ({ model, tokens }) => void charges.push({ model, tokens })),
          release: async () => {},
          observe: (one) => activity.push(one),
        }),
        ...meter,
      },
    },
  });
  const [endpoint] = gateway.run.endpoints;
  const { port, pathname } = new URL(endpoint.baseUrl);
  const args = (path, fields, { headers, ...options } = {}) => [
    gateway.ports[port],
    pathname + path,
    {
      method: 'POST',
      body: JSON.stringify({ model: 'm', ...fields }),
      headers: { authorization: `Bearer ${endpoint.token}`, ...headers },
      ...options,
    },
  ];
  const call = (...request) => ask(...args(...request));
  const start = (...request) => send(...args(...request));
  return { ...gateway, requests: upstream.requests, endpoint, charges, activity, call, start };
}

describe.each([messages, responses, { protocol: 'openai', ...chat }, { protocol: 'mistral', ...chat }])(
  '$protocol $path',
  ({ protocol, path, tokens, events, whole }) => {
    const ending = [{ type: 'text', text: 'Hé 😀' }, { type: 'answered' }, { type: 'tool_requested' }];

    test('a stream passes unchanged and is metered, however it is split', async () => {
      const body = sse(...events).replaceAll('\n', '\r\n');
      const gateway = await modelGateway(
        (_request, response) => {
          startStream(response);
          for (const byte of Buffer.from(body)) response.write(Buffer.of(byte));
          response.end();
        },
        { protocol },
      );
      expect(await gateway.call(path, { stream: true })).toMatchObject({ status: 200, body });
      expect(gateway.charges).toEqual([{ model: 'm', tokens }]);
      expect(gateway.activity.filter(({ type }) => type !== 'progress')).toEqual(ending);
      const [{ url, headers, body: sent }] = gateway.requests;
      expect(url).toBe(`/api${protocol === 'anthropic' ? '' : '/v1'}${path}`);
      expect(headers).toMatchObject(
        protocol === 'anthropic' ? { 'x-api-key': KEY } : { authorization: `Bearer ${KEY}` },
      );
      expect(JSON.stringify(headers)).not.toContain(gateway.endpoint.token);
      expect(sent.includes('"include_usage":true')).toBe(protocol === 'openai' && path === chat.path);
    });

    test('a whole answer is metered, and the connection is used again', async () => {
      const gateway = await modelGateway((_request, response) => response.end(JSON.stringify(whole)), { protocol });
      expect(JSON.parse((await gateway.call(path)).body)).toEqual(whole);
      expect(gateway).toMatchObject({ charges: [{ tokens }], activity: ending });
      await gateway.call(path);
      expect(gateway.dialled).toHaveLength(1);
    });
  },
);

test.each([
  [
    messages,
    {
      usage: {
        ...anthropicUsage,
        cache_creation: { ephemeral_1h_input_tokens: 4 },
        server_tool_use: { web_search_requests: 8 },
      },
    },
    { tokens: { cacheWrite1hTokens: 4, webSearches: 8 }, estimated: false },
  ],
  [
    responses,
    {
      ...responsesAnswer,
      model: 'real',
      service_tier: 'priority',
      output: [{ type: 'web_search_call' }, { type: 'file_search_call' }],
    },
    { tokens: { webSearches: 1, fileSearches: 1 }, servedModel: 'real', serviceTier: 'priority' },
  ],
  [responses, { output: [] }, { estimated: true }],
  [messages, { usage: { ...anthropicUsage, speed: 'fast', inference_geo: 'us' } }, { speed: 'fast', region: 'us' }],
  [
    responses,
    {
      ...responsesAnswer,
      output: ['image_generation_call', 'code_interpreter_call', 'code_interpreter_call'].map((type) => ({ type })),
    },
    { tokens: { unpricedToolUses: 2 }, estimated: true },
  ],
])('all that decides the price is read from answer %#', async ({ protocol, path }, answer, call) => {
  const calls = [];
  const meter = { charge: async (charged) => void calls.push(charged) };
  await (await modelGateway((_request, response) => response.end(JSON.stringify(answer)), { protocol, meter })).call(
    path,
  );
  expect(calls).toMatchObject([call]);
});

describe('what is let through', () => {
  test('only listed routes, with the right token', async () => {
    const gateway = await modelGateway(undefined, { protocol: 'openai' });
    const statusOf = async (...request) => (await gateway.call(...request)).status;
    for (const path of [
      '/batches',
      '/files',
      '/responses/../images/generations',
      '/responses/',
      '/../../1/v1/responses',
    ]) {
      expect(await statusOf(path)).toBe(404);
    }
    expect(await statusOf('/responses', {}, { headers: { authorization: 'Bearer other' } })).toBe(401);
    expect(await statusOf('/responses', {}, { headers: { connection: 'Upgrade', upgrade: 'websocket' } })).toBe(426);
    expect(await statusOf('/responses', { background: true })).toBe(400);
    expect(await statusOf('/responses', {}, { body: '{' })).toBe(400);
    expect(await statusOf('/responses', {}, { headers: { 'content-encoding': 'zstd' } })).toBe(415);
    expect(await statusOf('/responses', {}, { headers: { 'content-length': 40e6 } })).toBe(413);
    expect(gateway.requests).toEqual([]);
  });

  test('a reached cap refuses paid requests for good, and leaves free ones', async () => {
    const gateway = await modelGateway(undefined, { meter: { admit: async () => 'The cap of $5 is reached.' } });
    const refused = await gateway.call('/v1/messages');
    expect(refused).toMatchObject({ status: 402, headers: { 'x-should-retry': 'false' } });
    expect(JSON.parse(refused.body).error.message).toContain('The cap of $5 is reached.');
    expect((await gateway.call('/v1/messages/count_tokens')).status).toBe(200);
    expect(gateway).toMatchObject({ requests: [{ url: '/api/v1/messages/count_tokens' }], charges: [], activity: [] });
  });

  test('nothing is spent when the cap cannot be checked', async () => {
    const gateway = await modelGateway(undefined, { meter: { admit: () => Promise.reject(new Error('no database')) } });
    expect((await gateway.call('/v1/messages')).status).toBe(500);
    expect(gateway.requests).toEqual([]);
  });

  test('requests past the limit are told to try again', async () => {
    const gateway = await modelGateway((_request, response) => startStream(response).flushHeaders());
    for (let index = 0; index < 32; index++)
      (await gateway.start('/v1/messages', { stream: true })).on('error', () => {});
    expect((await gateway.call('/v1/messages')).status).toBe(503);
  });
});

describe('the key', () => {
  test('a subscription token goes as a bearer with its beta', async () => {
    const gateway = await modelGateway(undefined, { key: 'sk-ant-oat01-token' });
    const headers = { authorization: '', 'x-api-key': gateway.endpoint.token, 'anthropic-beta': 'a, b' };
    await gateway.call('/v1/messages', {}, { headers });
    const sent = gateway.requests[0].headers;
    expect(sent).toMatchObject({
      authorization: 'Bearer sk-ant-oat01-token',
      'anthropic-beta': 'a,b,oauth-2025-04-20',
    });
    expect(sent).not.toHaveProperty('x-api-key');
  });

  test.for([
    ['a-key-of-vllm', 'Bearer a-key-of-vllm'],
    ['sk-ant-api03-key', undefined],
  ])('%s also goes as a bearer token, unless it is Anthropic’s own', async ([key, authorization]) => {
    const gateway = await modelGateway(undefined, { key });
    await gateway.call('/v1/messages');
    const sent = gateway.requests[0].headers;
    expect([sent['x-api-key'], sent.authorization]).toEqual([key, authorization]);
  });

  test('a local model gets no credential', async () => {
    const gateway = await modelGateway(undefined, { protocol: 'openai', key: null });
    await gateway.call('/responses');
    expect(gateway.requests[0].headers).not.toHaveProperty('authorization');
  });

  test.each([
    [401, 'application/json'],
    [200, 'text/event-stream'],
  ])('is not echoed in a %i answer', async (status, type) => {
    const gateway = await modelGateway((_request, response) => {
      response.writeHead(status, { 'content-type': type, 'x-echo': KEY }).write(`bad key ${KEY.slice(0, 12)}`);
      response.end(`${KEY.slice(12)}.`);
    });
    const answer = await gateway.call('/v1/messages');
    expect(answer).toMatchObject({ status, body: 'bad key [REDACTED].', headers: { 'x-echo': '[REDACTED]' } });
  });

  test("a placeholder is left in the model's text", async () => {
    const gateway = await modelGateway((_request, response) => response.end('not-needed'), { key: 'not-needed' });
    expect((await gateway.call('/v1/messages')).body).toBe('not-needed');
  });
});

describe('timing', () => {
  test('events pass as they come, and the last one waits for the charge', async () => {
    let upstream;
    let finishCharge;
    const meter = { charge: () => new Promise((resolve) => (finishCharge = resolve)) };
    const gateway = await modelGateway(
      (_request, response) => {
        upstream = startStream(response);
        upstream.flushHeaders();
      },
      {
        meter,
      },
    );
    let received = '';
    const answer = (await gateway.start('/v1/messages', { stream: true })).on('data', (chunk) => (received += chunk));
    upstream.write(sse({ type: 'ping' }));
    await expect.poll(() => received).toContain('ping');
    expect(gateway.activity).toEqual([]);
    upstream.end(sse(...messages.events));
    await expect.poll(() => finishCharge).toBeDefined();
    await gateway.call('/nowhere');
    expect(received).not.toContain('message_stop');
    finishCharge();
    await once(answer, 'end');
    expect(received).toContain('message_stop');
  });

  const partial = sse(messages.events[0], { type: 'content_block_delta', delta: { thinking: 'x'.repeat(400) } });

  test.each(['client', 'provider', 'run'])(
    'an answer cut by the %s is charged for all that it could write',
    async (cutter) => {
      let upstream;
      const gateway = await modelGateway((_request, response) => {
        upstream = startStream(response);
        upstream.write(partial);
      });
      const answer = await gateway.start('/v1/messages', { stream: true, max_tokens: 9000 });
      const read = text(answer).catch(() => 'cut');
      await expect.poll(() => gateway.activity).toHaveLength(2);
      if (cutter === 'run') await gateway.run.close();
      else {
        (cutter === 'client' ? answer : upstream).destroy();
        await expect.poll(() => gateway.charges).toHaveLength(1);
      }
      expect(gateway.charges).toEqual([{ model: 'm', tokens: counts(10, 9000, 30, 5) }]);
      expect(gateway.activity.slice(2)).toEqual(
        cutter === 'provider' ? [{ type: 'refused', status: null, resetsAt: null }] : [],
      );
      expect(await read).toBe('cut');
      await expect.poll(() => upstream.destroyed).toBe(true);
    },
  );

  test('without any usage, text is estimated by length and an image is not', async () => {
    const events = sse({ choices: [{ delta: { content: 'four' }, finish_reason: 'stop' }] });
    const gateway = await modelGateway((_request, response) => startStream(response).end(events), {
      protocol: 'mistral',
    });
    await gateway.call(chat.path, { stream: true, text: 'abc '.repeat(1000), image: 'A'.repeat(8e6) });
    expect(gateway.charges[0].tokens).toEqual(counts(expect.closeTo(3000, -2), 1));
    expect(gateway.activity.at(-1)).toEqual({ type: 'answered' });
  });

  test('an unstreamed answer that the client gave up is still charged in full', async () => {
    let upstream;
    const gateway = await modelGateway((_request, response) => (upstream = response));
    const giveUp = new AbortController();
    const asked = gateway.call('/v1/messages', {}, { signal: giveUp.signal }).catch(() => {});
    await expect.poll(() => upstream).toBeDefined();
    giveUp.abort();
    await asked;
    await gateway.call('/nowhere');
    upstream.end(JSON.stringify(messages.whole));
    await expect.poll(() => gateway.charges).toEqual([{ model: 'm', tokens: messages.tokens }]);
  });

  test('closing charges for a request that has no answer yet', async () => {
    const gateway = await modelGateway(() => {});
    const asked = gateway.call('/v1/messages').catch(() => 'cut');
    await expect.poll(() => gateway.requests).toHaveLength(1);
    await gateway.run.close();
    expect(gateway.charges).toEqual([{ model: 'm', tokens: counts(4, 64_000) }]);
    expect(await asked).toBe('cut');
  });
});

describe('failures', () => {
  test('a refusal passes through, is reported, and costs nothing', async () => {
    const headers = { 'anthropic-ratelimit-unified-reset': '2000000000' };
    const gateway = await modelGateway((_request, response) => response.writeHead(429, headers).end('slow down'));
    expect(await gateway.call('/v1/messages', { stream: true })).toMatchObject({
      status: 429,
      headers,
      body: 'slow down',
    });
    expect(gateway).toMatchObject({ charges: [], activity: [{ type: 'refused', status: 429, resetsAt: 2e12 }] });
  });

  test('an error inside a stream is a refusal too', async () => {
    const error = sse({ type: 'error', error: { type: 'overloaded_error' } });
    const gateway = await modelGateway((_request, response) => startStream(response).end(error));
    expect((await gateway.call('/v1/messages', { stream: true })).body).toBe(error);
    expect(gateway).toMatchObject({ charges: [], activity: [{ type: 'refused', status: 529 }] });
  });

  test('an error after the model has begun is charged as a cut answer, and one before that only for its input', async () => {
    const failing =
      (...events) =>
      (_request, response) =>
        startStream(response).end(sse(messages.events[0], ...events, { type: 'error', error: { type: 'api_error' } }));
    for (const [events, output] of [
      [[], 1],
      [[{ type: 'content_block_start' }], 500],
    ]) {
      const gateway = await modelGateway(failing(...events));
      await gateway.call('/v1/messages', { stream: true, max_tokens: 500 });
      expect(gateway.charges).toEqual([{ model: 'm', tokens: counts(10, output, 30, 5) }]);
    }
  });

  test('a limit inside a stream says when it lifts', async () => {
    const error = {
      code: 'rate_limit_exceeded',
      message: 'Rate limit reached on tokens per min. Please try again in 27.6s.',
    };
    const body = sse({ type: 'response.failed', response: { error } });
    const gateway = await modelGateway((_request, response) => startStream(response).end(body), { protocol: 'openai' });
    const before = Date.now();
    await gateway.call('/responses', { stream: true });
    const resetsAt = expect.toSatisfy((at) => at >= before + 27_600 && at <= Date.now() + 27_600);
    expect(gateway).toMatchObject({ charges: [], activity: [{ status: 429, resetsAt }] });
  });

  test.each([
    [400, { type: 'invalid_request_error', message: 'Your credit balance is too low to access the API.' }, true],
    [429, { code: 'insufficient_quota', message: 'No more.' }, true],
    [402, { message: 'Pay up.' }, true],
    [429, { message: 'You exceeded your current quota, please check your plan. Please retry in 3.2s.' }, undefined],
    [400, { type: 'invalid_request_error', message: 'The prompt is too long.' }, undefined],
  ])('%i with %j is out of credit: %s', async (status, error, outOfCredit) => {
    const gateway = await modelGateway((_request, response) =>
      response.writeHead(status).end(JSON.stringify({ error })),
    );
    await gateway.call('/v1/messages');
    expect(gateway.activity.map((activity) => activity.outOfCredit)).toEqual([outOfCredit]);
  });

  test('an unreachable provider is named', async () => {
    const gateway = await modelGateway(undefined, { baseUrl: 'https://models.test' });
    expect(await gateway.call('/v1/messages')).toMatchObject({
      status: 502,
      body: expect.stringContaining('models.test'),
    });
    expect(gateway).toMatchObject({ charges: [], activity: [{ type: 'refused', status: null }] });
  });

  test.each([
    [{ 'retry-after': '30' }, 30_000],
    [{ 'retry-after': 'Thu, 01 Jan 1970 00:02:00 GMT' }, 120_000],
    [
      { 'x-ratelimit-remaining-tokens': '0', 'x-ratelimit-reset-tokens': '6m1.5s', 'x-ratelimit-reset-requests': '9h' },
      361_500,
    ],
    [
      { 'anthropic-ratelimit-requests-remaining': '0', 'anthropic-ratelimit-requests-reset': '1970-01-01T00:00:09Z' },
      9000,
    ],
    [{ 'retry-after': 'soon' }, null],
  ])('reads the reset time in %j', (headers, time) => expect(resetTimeOf(headers, 0)).toBe(time));
});

test("a provider is reached through the worker's proxy, unless it is on loopback", async () => {
  const env = { HTTP_PROXY: 'http://10.0.0.1:8080' };
  const remote = await modelGateway(undefined, { env, baseUrl: 'http://models.test' });
  await remote.call('/v1/messages');
  expect(remote).toMatchObject({ dialled: ['10.0.0.1:8080'], requests: [{ url: 'http://models.test/v1/messages' }] });
  const local = await modelGateway(undefined, { env });
  await local.call('/v1/messages');
  expect(local.dialled).toEqual(['127.0.0.1:11434']);
});
