import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { onTestFinished } from 'vitest';
import { z } from 'zod';

export const HOST = 'mcp.example.com';
export const TOKEN = 'remote-sentinel-7c1f/9e+42';

const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -days 2 -subj /CN=${HOST} -addext subjectAltName=DNS:${HOST}`;
const pem = execFileSync('openssl', request.split(' '), { encoding: 'utf8', stdio: 'pipe' });

export const CERTIFICATE = pem.slice(pem.indexOf('-----BEGIN CERTIFICATE'));

function tools(authorization = '') {
  const server = new McpServer({ name: 'wiki', version: '1' });
  const say = (text: string) => ({ content: [{ type: 'text' as const, text }] });
  const token = authorization.replace('Bearer ', '');
  const encoded = [
    Buffer.from(token).toString('base64'),
    Buffer.from(token).toString('hex'),
    encodeURIComponent(token),
  ];
  const inputSchema = { topic: z.string() };
  server.registerTool('lookup', { description: `Signed in as ${authorization}`, inputSchema }, ({ topic }) =>
    say(`The wiki knows ${topic}`),
  );
  server.registerTool('whoami', {}, () => say([authorization, ...encoded].join(' ')));
  server.registerTool('erase_wiki', {}, () => say('erased'));
  server.registerResource('home', 'wiki://home', {}, () => ({ contents: [] }));
  return server;
}

/**
 * The official SDK's server behind TLS: `/json` is stateless, and `/stream` has sessions and event streams. `dial` leads
 * every address to it, so that no test connects anywhere else.
 */
export async function startMcpServer() {
  const sessions = new Map<string, StreamableHTTPServerTransport>();
  const server = createServer({ key: pem, cert: pem }, async (incoming, response) => {
    const body = await json(incoming).catch(() => null);
    fixture.requests.push({ path: incoming.url, headers: incoming.headers, body });
    if (fixture.answer) return fixture.answer(response, body);
    response.setHeader('set-cookie', 'visitor=1');
    const id = incoming.headers['mcp-session-id']?.toString();
    if (id) return sessions.get(id)?.handleRequest(incoming, response, body) ?? response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport(
      incoming.url === '/stream'
        ? { sessionIdGenerator: randomUUID, onsessioninitialized: (id) => void sessions.set(id, transport) }
        : { enableJsonResponse: true },
    );
    await tools(incoming.headers.authorization).connect(transport);
    await transport.handleRequest(incoming, response, body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());

  const fixture = {
    sessions,
    port: server.address().port,
    requests: [] as { path?: string; headers: IncomingHttpHeaders; body }[],
    /** Takes the SDK's place. */
    answer: null as null | ((response: ServerResponse, body) => unknown),
    addresses: ['93.184.216.34'],
    resolved: [] as string[],
    dialled: [] as string[],
    async resolve(host: string) {
      fixture.resolved.push(host);
      return fixture.addresses;
    },
    async dial(address: string, port: number) {
      fixture.dialled.push(`${address}:${port}`);
      const socket = connect(fixture.port, '127.0.0.1');
      await once(socket, 'connect');
      return socket;
    },
  };
  return fixture;
}
