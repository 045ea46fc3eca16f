import { once } from 'node:events';
import { chmodSync, closeSync, openSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { SOCKET_NAME } from './launcher/protocol.mjs';
import type { ServedPort } from './types.js';

const MAX_CONNECTIONS = 512;

/** Node silently cuts a socket's path at 108 bytes, so it is reached through its folder's descriptor. */
const shortPath = (folderFd: number) => `/proc/self/fd/${folderFd}/${SOCKET_NAME}`;

/** Serves the run's socket in `folder`. Gives the function that closes it, with all its connections. */
export async function servePorts(folder: string, ports: ServedPort[]): Promise<() => Promise<void>> {
  const connections = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (connection) => {
    connections.add(connection);
    connection.on('error', () => {}).on('close', () => connections.delete(connection));
    connection.once('readable', () => admit(connection, ports));
  });
  server.maxConnections = MAX_CONNECTIONS;

  const folderFd = openSync(folder, 'r');
  const close = async () => {
    for (const connection of connections) connection.destroy();
    await new Promise((resolve) => server.close(resolve));
    closeSync(folderFd);
  };
  try {
    await once(server.listen(shortPath(folderFd)), 'listening');
    server.on('error', () => {});
    chmodSync(shortPath(folderFd), 0o666);
  } catch (error) {
    await close();
    throw error;
  }
  return close;
}

function admit(connection: Socket, ports: ServedPort[]): void {
  const greeting: Buffer | null = connection.read();
  const served = greeting?.length === 2 && ports.find(({ port }) => port === greeting.readUInt16BE());
  if (!served) return void connection.destroy();
  // The stream leaves paused mode a tick after its `readable` listener is gone.
  setImmediate(() => {
    if (connection.destroyed) return;
    connection.write('.');
    served.accept(connection);
  });
}

/** Whether a worker, even a frozen one, still holds the socket in `folder`. */
export async function isServed(folder: string): Promise<boolean> {
  let folderFd: number | undefined;
  try {
    folderFd = openSync(folder, 'r');
    const probe = connect(shortPath(folderFd));
    await once(probe, 'connect');
    probe.destroy();
    return true;
  } catch (error) {
    return !['ECONNREFUSED', 'ENOENT'].includes((error as NodeJS.ErrnoException).code ?? '');
  } finally {
    if (folderFd !== undefined) closeSync(folderFd);
  }
}
