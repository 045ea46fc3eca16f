import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { profileInputSchema } from '../../../src/contract/index.js';
import { eventsOf } from '../../support/instance.js';
import { bench, OPEN, wiki } from './bench.js';
import { HOST, TOKEN } from './mcp-server.js';

const MIB = 2 ** 20;
const KNOWS = { result: { content: [{ text: 'The wiki knows cats' }] } };
const failing = (text: string) => ({ error: { message: expect.stringContaining(text) } });
const JSON_TYPE = { 'content-type': 'application/json' };
const restricted = (allow: string[], instanceAllow: string[] = []) => ({ mode: 'restricted', allow, instanceAllow });

async function sdkClient(run) {
  const client = new Client({ name: 'agent', version: '1' }, { capabilities: { sampling: {}, roots: {} } });
  const requestInit = { headers: { authorization: `Bearer ${run.token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${run.url}/wiki`), { requestInit }));
  onTestFinished(() => client.close());
  return client;
}

test('a grant reaches the listed tools and nothing else, and never shows the credential', async () => {
  const { mcp, profile, launch } = await bench();
  const run = await launch(await profile());
  const client = await sdkClient(run);

  expect(client.getServerCapabilities()).toEqual({ tools: {} });
  expect(mcp.requests[0].body.params.capabilities).toEqual({});
  expect(await client.ping()).toEqual({});
  expect((await client.listTools()).tools).toMatchObject([
    { name: 'lookup', description: 'Signed in as Bearer [REDACTED]' },
    { name: 'whoami' },
  ]);
  expect(await run.call()).toMatchObject(KNOWS);
  expect((await run.call('whoami')).result.content[0].text).toBe('Bearer [REDACTED] [REDACTED] [REDACTED] [REDACTED]');
  const answer = await run.post(
    { jsonrpc: '2.0', id: 1, method: 'ping' },
    { headers: { cookie: 'a=1', 'mcp-session-id': 'mine' } },
  );
  expect([answer.headers.get('set-cookie'), answer.headers.get('mcp-session-id')]).toEqual([null, null]);
  expect(mcp.requests.at(-1).headers).toEqual({
    host: HOST,
    authorization: `Bearer ${TOKEN}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    'content-length': expect.any(String),
    'mcp-protocol-version': expect.any(String),
    connection: 'close',
  });

  const forwarded = mcp.requests.length;
  expect(await run.call('erase_wiki')).toMatchObject({ id: 7, error: { code: -32602 } });
  for (const method of [
    'resources/list',
    'resources/read',
    'prompts/list',
    'logging/setLevel',
    'completion/complete',
  ]) {
    expect(await run.rpc(method)).toMatchObject({ error: { code: -32601 } });
  }
  const erase = { jsonrpc: '2.0', method: 'tools/call', params: { name: 'erase_wiki' } };
  for (const body of [erase, [{ ...erase, id: 1 }], { jsonrpc: '2.0', id: 1, result: {} }, 'text']) {
    expect((await run.post(body)).status).toBe(400);
  }
  expect((await fetch(`${run.url}/wiki`, { headers: { authorization: `Bearer ${run.token}` } })).status).toBe(405);
  expect(mcp.requests).toHaveLength(forwarded);
});

test('a grant is for its own run, servers and twelve hours, and needs the write opt-in for a write server', async () => {
  const { db, extensions, tasks, mcp, profile, launch, grants } = await bench();
  const both = await profile({
    servers: [wiki(), wiki({ name: 'editor', capability: 'write' }), wiki({ name: 'off', enabled: false })],
  });
  const [reader, writer] = [await launch(both), await launch(both, { allowWrite: true })];
  const unselected = await launch(await profile({ servers: [] }));
  const refused = failing('no grant');

  expect([reader, writer].map(({ servers }) => servers.map(({ name }) => name))).toEqual([
    ['wiki'],
    ['wiki', 'editor'],
  ]);
  expect(await reader.call('lookup', { server: 'editor' })).toMatchObject(refused);
  expect(await writer.call('lookup', { server: 'off' })).toMatchObject(refused);
  expect(await unselected.call()).toMatchObject(refused);
  expect(await reader.call('lookup', { bearer: unselected.token })).toMatchObject(refused);
  expect(mcp.requests).toEqual([]);
  expect(await writer.call('lookup', { server: 'editor' })).toMatchObject(KNOWS);
  expect(JSON.stringify(await grants())).not.toContain(writer.token);

  await writer.close();
  expect(await writer.call()).toMatchObject(refused);
  const now = Date.now();
  const clock = vi.spyOn(Date, 'now').mockReturnValue(now + 11.5 * 3_600_000);
  onTestFinished(() => clock.mockRestore());
  expect(await reader.call()).toMatchObject(KNOWS);
  clock.mockReturnValue(now + 12 * 3_600_000);
  expect(await reader.call()).toMatchObject(refused);
  extensions.start();
  await extensions.stop();
  expect(await grants()).toEqual([]);
  expect(eventsOf(await tasks.detail(reader.task.id), 'network.extensions')).toMatchObject([{ requests: 1 }]);

  const exported = await launch(both);
  await db.deleteFrom('extension_run_grants').execute();
  expect(await exported.call()).toMatchObject(refused);
});

test('bad answers fail without their content and cost a whole reservation, which good ones refund', async () => {
  const { mcp, tasks, profile, launch, grants } = await bench();
  const run = await launch(await profile());
  const reply = (fields: object) => JSON.stringify({ jsonrpc: '2.0', id: 7, ...fields });
  const padded = (bytes: number) => reply({ result: {} }).padEnd(bytes);
  const answers = [
    ['redirects are not followed', 307, { location: `https://${HOST}/PRIVATE` }, 'PRIVATE'],
    ['HTTP 500', 500, JSON_TYPE, reply({ result: { text: 'PRIVATE' } })],
    ['answered with an error', 200, JSON_TYPE, reply({ error: { code: -32603, message: 'PRIVATE', data: 'PRIVATE' } })],
    ['did not answer with JSON', 200, { 'content-type': 'text/html' }, 'PRIVATE'],
    [
      'not one to this request',
      200,
      JSON_TYPE,
      reply({ method: 'sampling/createMessage', params: { text: 'PRIVATE' } }),
    ],
    [
      'switch on streaming',
      200,
      { 'content-type': 'text/event-stream' },
      `data: ${reply({ result: { text: 'PRIVATE' } })}\n\n`,
    ],
    ['larger than 1 MiB', 200, JSON_TYPE, padded(MIB + 1)],
  ];
  for (const [message, status, headers, body] of answers) {
    mcp.answer = (response) => response.writeHead(status, headers).end(body);
    const answer = await run.call();
    expect(answer).toMatchObject(failing(message));
    expect(JSON.stringify(answer)).not.toContain('PRIVATE');
  }
  expect(mcp.requests).toHaveLength(7);
  mcp.answer = (response) => response.writeHead(200, JSON_TYPE).end(padded(100));
  await run.call();
  expect(await grants()).toMatchObject([{ response_bytes: 7 * MIB + 100, connections: 0 }]);

  mcp.answer = (response) => response.writeHead(200, JSON_TYPE).end(padded(MIB));
  for (let count = 0; count < 8; count++) expect(await run.call()).toHaveProperty('result');
  expect(await run.call()).toMatchObject(failing('16 MiB'));
  await run.close();
  expect(await grants()).toEqual([]);
  expect(eventsOf(await tasks.detail(run.task.id), 'network.extensions')).toMatchObject([
    {
      requests: 16,
      requestBytes: expect.toSatisfy((bytes) => bytes > 16 * 50),
      responseBytes: 15 * MIB + 100,
      connections: 0,
      resolutions: 16,
      denials: 1,
    },
  ]);
});

test('a run has 64 KiB a request, four connections, ten seconds for each and 256 requests', async () => {
  const { db, mcp, profile, launch, grants } = await bench();
  const run = await launch(await profile());
  const sized = (bytes: number) => {
    const message = { jsonrpc: '2.0', id: 1, method: 'ping', pad: '' };
    return { ...message, pad: 'x'.repeat(bytes - JSON.stringify(message).length) };
  };
  expect((await run.post(sized(65_536))).status).toBe(200);
  expect((await run.post(sized(65_537))).status).toBe(413);

  const timers = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => timers.mockRestore());
  mcp.answer = (response) => response.writeHead(200, JSON_TYPE).write('{');
  const open = [run.call(), run.call(), run.call(), run.call()];
  await vi.waitUntil(() => mcp.requests.length === 5, 9000);
  expect(await grants()).toMatchObject([
    { connections: 4, response_bytes: expect.toSatisfy((bytes) => bytes > 4 * MIB) },
  ]);
  expect(await run.call()).toMatchObject(failing('4 MCP requests at once'));
  for (const [expire, ms] of timers.mock.calls) if (ms === 10_000) expire();
  expect(await Promise.all(open)).toMatchObject(Array(4).fill(failing('within 10 seconds')));

  mcp.answer = null;
  await db.updateTable('extension_run_grants').set({ requests: 255 }).execute();
  expect(await run.call()).toMatchObject(KNOWS);
  expect(await run.call()).toMatchObject(failing('256 in all'));
});

test('a server that opts in may stream, and its session stays in the gateway and is renewed', async () => {
  const { mcp, profile, launch, grants } = await bench();
  const run = await launch(await profile({ servers: [wiki({ url: `https://${HOST}/stream`, streaming: true })] }));
  const client = await sdkClient(run);
  expect(client.transport.sessionId).toBeUndefined();
  expect(await run.call()).toMatchObject(KNOWS);
  expect(mcp.requests.at(-1).headers['mcp-session-id']).toBe([...mcp.sessions.keys()][0]);
  mcp.sessions.clear();
  expect(await run.call()).toMatchObject(KNOWS);
  expect(await grants()).toMatchObject([
    { requests: 7, response_bytes: expect.toSatisfy((bytes) => Math.floor(bytes / MIB) === 1) },
  ]);

  const event = (fields: object) => `data: ${JSON.stringify({ jsonrpc: '2.0', id: 7, ...fields })}\r\n\r\n`;
  const stream = (text: string) => (response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(text);
  mcp.answer = stream(event({ method: 'roots/list' }) + event({ result: { said: TOKEN } }));
  expect(await run.call()).toEqual({ jsonrpc: '2.0', id: 7, result: { said: '[REDACTED]' } });
  mcp.answer = stream(': waiting\n'.repeat(MIB / 8));
  expect(await run.call()).toMatchObject(failing('larger than 1 MiB'));
});

test('an endpoint is plain public HTTPS on port 443', async () => {
  const { profile } = await bench();
  for (const url of [
    `http://${HOST}/`,
    `https://${HOST}:8443/`,
    `https://me:pw@${HOST}/`,
    `https://${HOST}/?key=1`,
    `https://${HOST}/?`,
    `https://${HOST}/#x`,
    'file:///tmp/x',
    'wiki',
  ]) {
    expect([url, profileInputSchema.safeParse({ name: 'P', servers: [wiki({ url })] }).success]).toEqual([url, false]);
  }
  for (const host of ['localhost', 'a.localhost', '127.0.0.1', '0x7f.1', '[::1]', '10.0.0.1']) {
    await expect(profile({ servers: [wiki({ url: `https://${host}/` })] })).rejects.toThrow('not a public host');
  }
  expect(await profile({ servers: [wiki({ url: `https://${HOST}:443/json` })] })).toMatchObject({ revision: 1 });
});

test('every answer of DNS is checked on every connection, and the certificate is that of the name', async () => {
  const { mcp, tasks, profile, launch } = await bench();
  const run = await launch(
    await profile({ servers: [wiki(), wiki({ name: 'other', url: 'https://other.example.com/json' })] }),
  );
  const closed =
    '127.0.0.1 10.1.2.3 192.168.0.1 169.254.169.254 100.64.0.1 0.0.0.0 240.0.0.1 192.0.2.1 ::1 fe80::1 fd00::1 ::ffff:10.0.0.1'.split(
      ' ',
    );
  expect(await run.call()).toMatchObject(KNOWS);
  for (const address of closed) {
    mcp.addresses = ['93.184.216.34', address];
    expect([address, await run.call()]).toMatchObject([address, failing('private or reserved')]);
  }
  mcp.addresses = ['198.19.255.1'];
  expect(await run.call()).toMatchObject(KNOWS);
  expect(mcp.dialled).toEqual(['93.184.216.34:443', '198.19.255.1:443']);
  expect(await run.call('lookup', { server: 'other' })).toMatchObject(failing('could not be reached securely'));
  expect(mcp.requests).toHaveLength(2);
  await run.close();
  expect(eventsOf(await tasks.detail(run.task.id), 'network.extensions')).toMatchObject([
    { resolutions: 15, denials: 12, deniedHosts: [HOST] },
  ]);
});

test("the worker's proxy is given the vetted address, not the name", async () => {
  const { mcp, profile, launch } = await bench({ HTTPS_PROXY: 'http://proxy.example.com:3128' });
  const [serverPort, asked] = [mcp.port, []];
  const proxy = createServer().on('connect', (request, socket) => {
    asked.push(request.url);
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(serverPort, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  mcp.port = proxy.address().port;
  expect(await (await launch(await profile())).call()).toMatchObject(KNOWS);
  expect(asked).toEqual(['93.184.216.34:443']);
});

test('a restricted run keeps the policy that it captured, whatever the catalog says', async () => {
  const { mcp, settings, profile, launch, install, fromCatalog, grants } = await bench({ OPERATOR_WIKI_KEY: TOKEN });
  const entry = {
    id: 'wiki',
    kind: 'https',
    url: `https://${HOST}/json`,
    addresses: ['10.0.0.5'],
    bearerSecretRef: 'OPERATOR_WIKI_KEY',
    tools: ['lookup'],
    capability: 'read',
  };
  install(entry);
  const [remote, internal] = [await profile(), await profile({ servers: [fromCatalog('wiki')] })];
  const call = async (chosen, network) => (await launch(chosen, { network })).call();

  const denied = await launch(remote, { network: restricted(['elsewhere.example.com']) });
  expect(JSON.parse((await grants())[0].network).allow).toEqual(
    expect.arrayContaining(['elsewhere.example.com', 'github.com']),
  );
  await settings.update('agent_network_allow', HOST);
  expect(await denied.call()).toMatchObject(failing("not on this run's allowlist"));
  expect(mcp.resolved).toEqual([]);
  expect(await call(remote, restricted(['*.example.com']))).toMatchObject(KNOWS);

  mcp.addresses = ['10.0.0.5'];
  expect(await call(remote, restricted([HOST], ['10.0.0.5']))).toMatchObject(failing('private or reserved'));
  expect(await call(internal, restricted([], ['10.0.0.5']))).toMatchObject(failing('allowlist'));
  expect(await call(internal, restricted([HOST, '10.0.0.5']))).toMatchObject(failing('agent_network_allow'));
  expect(await call(internal, restricted([HOST], ['10.0.0.5']))).toMatchObject(KNOWS);

  const open = await launch(internal, { network: OPEN });
  expect(await open.call()).toMatchObject(KNOWS);
  expect([mcp.dialled.at(-1), mcp.requests.at(-1).headers.authorization, open.env]).toEqual([
    '10.0.0.5:443',
    `Bearer ${TOKEN}`,
    {},
  ]);
  mcp.addresses = ['10.0.0.5', '93.184.216.34'];
  expect(await open.call()).toMatchObject(failing('does not pin'));
  mcp.addresses = ['10.0.0.5'];
  install({ ...entry, addresses: ['10.0.0.5', '10.0.0.6'] });
  expect(await open.call()).toMatchObject(failing('has changed'));
});
