import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls, type SecureContext } from 'node:tls';
import { authorityOf, type Destination, destinationOf } from '../../platform/http/index.js';
import { type ParentProxies, proxyAuthorization } from './parent-proxy.js';
import type { Dialer, Resolver } from './types.js';

const DIAL_TIMEOUT_MS = 10_000;
const HANDSHAKE_TIMEOUT_MS = 30_000;

export const resolveOnWorker: Resolver = async (host) =>
  (await lookup(host, { all: true })).map(({ address }) => address);

export const dialTcp: Dialer = async (host, port) => {
  const socket = connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 });
  await awaitEvent(socket, 'connect', DIAL_TIMEOUT_MS);
  return socket;
};

async function awaitEvent(socket: Socket, event: string, timeoutMs: number): Promise<void> {
  const timer = setTimeout(() => socket.destroy(new Error('the connection timed out')), timeoutMs).unref();
  await once(socket, event).finally(() => clearTimeout(timer));
}

export interface Network {
  resolve: Resolver;
  dial: Dialer;
  proxyFor: ParentProxies;
  secureContext(): SecureContext;
}

/** One run's connections to the outside. It checks nothing: callers decide where they may go. */
export class Outbound {
  private readonly sockets = new Set<Socket>();
  private closed = false;

  constructor(private readonly network: Network) {}

  proxyFor(...query: Parameters<ParentProxies>): URL | null {
    return this.network.proxyFor(...query);
  }

  async addressesOf(host: string): Promise<string[]> {
    return isIP(host) ? [host] : this.network.resolve(host);
  }

  /** Tries IPv4 first: many machines have an IPv6 route that leads nowhere. */
  async dial(addresses: string[], port: number): Promise<Socket> {
    let failure: unknown = new Error('the name has no address');
    for (const address of addresses.toSorted((a, b) => isIP(a) - isIP(b))) {
      if (this.closed) break;
      try {
        return this.track(await this.network.dial(address, port));
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  async direct({ host, port }: Destination): Promise<Socket> {
    return this.dial(await this.addressesOf(host), port);
  }

  async toProxy(proxy: URL): Promise<Socket> {
    const destination = destinationOf(proxy);
    if (!destination) throw new Error("the worker's proxy has no valid host");
    const socket = await this.direct(destination);
    return proxy.protocol === 'https:' ? this.secure(socket, destination.host) : socket;
  }

  /** Names the host to the proxy, whose own rules go by name. */
  async tunnel(proxy: URL, destination: Destination): Promise<Socket> {
    const socket = await this.toProxy(proxy);
    const path = authorityOf(destination);
    const headers = { host: path, ...proxyAuthorization(proxy) };
    const asked = request({ method: 'CONNECT', path, headers, createConnection: () => socket }).end();
    const timer = setTimeout(() => asked.destroy(new Error("the worker's proxy did not answer")), HANDSHAKE_TIMEOUT_MS);
    const answered = once(asked, 'connect').finally(() => clearTimeout(timer));
    const [{ statusCode = 0 }, , head] = (await answered) as [IncomingMessage, Socket, Buffer];
    if (statusCode < 200 || statusCode > 299) {
      socket.destroy();
      throw new Error(`the worker's proxy answered ${statusCode}`);
    }
    socket.unshift(head);
    return socket;
  }

  async secure(socket: Socket, host: string): Promise<Socket> {
    const secureContext = this.network.secureContext();
    const secured = this.track(
      connectTls({ socket, host, secureContext, ...(isIP(host) ? {} : { servername: host }) }),
    );
    await awaitEvent(secured, 'secureConnect', HANDSHAKE_TIMEOUT_MS);
    return secured;
  }

  close(): void {
    this.closed = true;
    for (const socket of this.sockets) socket.destroy(new Error('the run has ended'));
  }

  private track(socket: Socket): Socket {
    socket.on('error', () => socket.destroy());
    if (this.closed) {
      socket.destroy();
      throw new Error('the run has ended');
    }
    this.sockets.add(socket);
    return socket.once('close', () => this.sockets.delete(socket));
  }
}
