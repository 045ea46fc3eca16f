import { once } from 'node:events';
import { createServer as createHttpServer, request } from 'node:http';
import { connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { createGateway } from '../../../src/adapters/gateway/index.js';
import { Environment } from '../../../src/platform/config/index.js';
import { silentLogger } from '../../support/store.js';
import { tempDir } from '../../support/temp.js';

/** Public addresses for the scripted resolver. They are never dialled: `servers` maps them to loopback ports. */
export const PUBLIC = '93.184.216.34';
export const PUBLIC_V6 = '2606:2800:220:1::1';

export async function listen(server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

/** An HTTP server that keeps what it was asked. */
export async function recordingServer(
  answer = (_request, response) => response.end('hello'),
  create = createHttpServer,
) {
  const requests = [];
  const server = create(async (incoming, response) => {
    const body = await text(incoming).catch(() => null);
    requests.push({ method: incoming.method, url: incoming.url, headers: incoming.headers, body });
    answer(requests.at(-1), response);
  });
  return { server, requests, port: await listen(server) };
}

/** A run's gateway in a scripted world: `names` is its DNS, and `servers` maps `address:port` to a loopback port. */
export async function openGateway({ env = {}, names = {}, servers = {}, network = {}, ...spec } = {}) {
  const seen = { resolved: [], dialled: [], denials: [] };
  const gateway = createGateway({
    environment: new Environment({ HOME: tempDir(), PIP_CONFIG_FILE: '/dev/null', ...env }),
    logger: silentLogger,
    async resolve(host) {
      seen.resolved.push(host);
      if (!names[host]) throw new Error(`${host} is not known`);
      return names[host];
    },
    async dial(address, port) {
      seen.dialled.push(`${address}:${port}`);
      if (!servers[`${address}:${port}`]) throw new Error('the connection was refused');
      const socket = connect(servers[`${address}:${port}`], '127.0.0.1');
      await once(socket, 'connect');
      return socket;
    },
  });
  const run = await gateway.open({
    network: { mode: 'open', allow: [], instanceAllow: [], ...network },
    portForwards: [],
    onDenied: (denial) => seen.denials.push(denial),
    approvedHosts: async () => [],
    ...spec,
  });
  onTestFinished(() => run.close());
  const ports = {};
  for (const served of run.ports) {
    ports[served.port] = await listen(createServer({ allowHalfOpen: true }, (socket) => served.accept(socket)));
  }
  return { run, ports, ...seen };
}

export async function send(port, path, { body, ...options } = {}) {
  const outgoing = request({ host: '127.0.0.1', port, path, agent: false, ...options }).on('error', () => {});
  const [response] = await once(outgoing.end(body), 'response');
  return response;
}

export async function ask(port, path, options) {
  const response = await send(port, path, options);
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

/** Writes, finishes its own side, and reads to the end. */
export function talk(port, message) {
  return text(connect({ port, host: '127.0.0.1', allowHalfOpen: true }).end(message));
}

/** Answers only when its client has finished sending. */
export function echoServer() {
  return listen(
    createServer({ allowHalfOpen: true }, (socket) => {
      const chunks = [];
      socket.on('data', (chunk) => chunks.push(chunk)).on('end', () => socket.end(`echo ${Buffer.concat(chunks)}`));
    }),
  );
}
