import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type Server, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../../contract/index.js';
import { authorityOf, type Destination, destinationOf, parseAuthority } from '../../platform/http/index.js';
import type { EgressPolicy } from './egress-policy.js';
import type { Outbound } from './outbound.js';
import { proxyAuthorization } from './parent-proxy.js';
import { endToEndHeaders, splice } from './ports.js';
import { Refusal } from './refusal.js';

/** Requests can be pipelined, so the limit on a port's connections does not bound them. */
const MAX_PLAIN_REQUESTS = 512;

/** An HTTP proxy that tunnels CONNECT and forwards plain requests, where the policy allows. */
export function egressProxy(policy: EgressPolicy, outbound: Outbound, onFailure: () => void): Server {
  const reach: Reach = async (destination, kind) => {
    const proxy = outbound.proxyFor(destination, kind);
    try {
      const verdict = await policy(destination, proxy !== null);
      if (!verdict.allowed) throw new Refusal(403, verdict.reason);
      if (!proxy) return { proxy, socket: await outbound.dial(verdict.addresses, destination.port) };
      return {
        proxy,
        socket: await (kind === 'tunnel' ? outbound.tunnel(proxy, destination) : outbound.toProxy(proxy)),
      };
    } catch (error) {
      onFailure();
      if (error instanceof Refusal) throw error;
      throw new Refusal(502, `${authorityOf(destination)} could not be reached: ${messageOf(error)}.`);
    }
  };
  let active = 0;
  const server = createServer((incoming, response) => {
    if (active >= MAX_PLAIN_REQUESTS) return void incoming.socket.destroy();
    active++;
    void forward(incoming, response, reach)
      .catch((error) => refuseRequest(response, error))
      .finally(() => active--);
  });
  return server.on('connect', (incoming: IncomingMessage, client: Duplex, head: Buffer) => {
    tunnel(incoming, client, head, reach).catch((error) => refuseTunnel(client, error));
  });
}

type Reach = (destination: Destination, kind: 'tunnel' | 'plain') => Promise<{ socket: Socket; proxy: URL | null }>;

async function tunnel(incoming: IncomingMessage, client: Duplex, head: Buffer, reach: Reach): Promise<void> {
  const target = parseAuthority(incoming.url ?? '');
  if (!target?.port) throw new Refusal(400, 'CONNECT needs a host and a port.');
  const { socket } = await reach({ host: target.host, port: target.port }, 'tunnel');
  client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
  socket.write(head);
  splice(client, socket);
}

async function forward(incoming: IncomingMessage, response: ServerResponse, reach: Reach): Promise<void> {
  const target = incoming.url ?? '';
  const url = /^http:\/\//i.test(target) && URL.canParse(target) ? new URL(target) : null;
  const destination = url && destinationOf(url);
  if (!url || !destination)
    throw new Refusal(400, 'This is a proxy; send it an http:// address, or CONNECT for HTTPS.');
  const { socket, proxy } = await reach(destination, 'plain');
  try {
    if (incoming.socket.destroyed) return;
    const outgoing = request({
      createConnection: () => socket,
      method: incoming.method,
      path: `${proxy ? url.origin : ''}${url.pathname}${url.search}`,
      headers: {
        ...endToEndHeaders(incoming.headers),
        ...framingOf(incoming),
        ...(proxy && proxyAuthorization(proxy)),
        host: url.host,
        connection: 'close',
      },
    });
    outgoing.on('error', () => socket.destroy());
    response.once('close', () => socket.destroy());
    const [answer] = (await once(incoming.pipe(outgoing), 'response')) as [IncomingMessage];
    response.writeHead(answer.statusCode ?? 502, endToEndHeaders(answer.headers));
    await pipeline(answer, response);
  } finally {
    socket.destroy();
  }
}

/** A body that went on without its framing would be read as a second, unchecked request. */
function framingOf({ headers }: IncomingMessage): Record<string, string> {
  if (headers['transfer-encoding']) return { 'transfer-encoding': 'chunked' };
  return headers['content-length'] ? { 'content-length': headers['content-length'] } : {};
}

function explain(error: unknown) {
  const status = error instanceof Refusal ? error.status : 502;
  const reason = `Pullwright: ${messageOf(error)}`.replace(/[^ -~]/g, '?');
  // Most tools show only the status line of a refused tunnel.
  return { status, phrase: `${STATUS_CODES[status]} (${reason})`, body: `${reason}\n` };
}

function refuseRequest(response: ServerResponse, error: unknown): void {
  if (response.headersSent) return void response.destroy();
  const { status, phrase, body } = explain(error);
  response.writeHead(status, phrase, { 'content-type': 'text/plain' }).end(body);
}

function refuseTunnel(client: Duplex, error: unknown): void {
  const { status, phrase, body } = explain(error);
  const headers = `Content-Type: text/plain\r\nContent-Length: ${body.length}\r\nConnection: close`;
  client.resume().end(`HTTP/1.1 ${status} ${phrase}\r\n${headers}\r\n\r\n${body}`);
}
