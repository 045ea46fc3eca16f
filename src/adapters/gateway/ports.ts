import type { IncomingHttpHeaders, Server } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Destination } from '../../platform/http/index.js';
import type { ServedPort } from '../sandboxes/index.js';
import type { Outbound } from './outbound.js';

const MAX_CONNECTIONS = 512;

export interface ClosablePort extends ServedPort {
  /** Ends the present connections, and takes new ones. */
  cut(): void;
  close(): void;
}

/** Turns connections away past a limit, so that one run cannot use up the worker's file descriptors. */
function boundedPort(port: number, serve: (connection: Socket) => void): ClosablePort {
  const connections = new Set<Socket>();
  let closed = false;
  return {
    port,
    accept(connection) {
      connection.on('error', () => connection.destroy());
      if (closed || connection.destroyed || connections.size >= MAX_CONNECTIONS) return void connection.destroy();
      connections.add(connection);
      connection.once('close', () => connections.delete(connection));
      serve(connection);
    },
    cut() {
      for (const connection of connections) connection.destroy();
    },
    close() {
      closed = true;
      for (const connection of connections) connection.destroy();
    },
  };
}

export function httpPort(port: number, server: Server): ClosablePort {
  // A server that closes an idle connection races with the client's next request.
  server.keepAliveTimeout = 0;
  return boundedPort(port, (connection) => {
    server.emit('connection', connection);
    connection.resume();
  });
}

export function forwardingPort(
  port: number,
  target: Destination,
  outbound: Outbound,
  onFailure: (error: unknown) => void,
): ClosablePort {
  return boundedPort(port, (connection) => {
    outbound.direct(target).then(
      (socket) => splice(connection, socket),
      (error) => {
        onFailure(error);
        connection.destroy();
      },
    );
  });
}

/** Either side may finish sending and still receive. One that breaks off takes the other with it. */
export function splice(inner: Duplex, outer: Duplex): void {
  for (const [from, to] of [
    [inner, outer],
    [outer, inner],
  ] as const) {
    if (from.destroyed) to.destroy();
    from.allowHalfOpen = true;
    from.pipe(to);
    from.once('close', () => (from.readableEnded ? to.end(() => to.destroy()) : to.destroy()));
  }
}

const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|expect)$/;

/** The headers that a proxy passes on, without those that `dropped` matches. */
export function endToEndHeaders(headers: IncomingHttpHeaders, dropped?: RegExp): IncomingHttpHeaders {
  const named = headers.connection?.toLowerCase().split(/\s*,\s*/) ?? [];
  const passes = (name: string) => !HOP_BY_HOP.test(name) && !named.includes(name) && !dropped?.test(name);
  return Object.fromEntries(Object.entries(headers).filter(([name]) => passes(name)));
}
