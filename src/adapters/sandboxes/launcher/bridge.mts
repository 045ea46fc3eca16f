import { connect, createServer, type Socket } from 'node:net';
import { EGRESS_DIR, SOCKET_NAME } from './protocol.mjs';

/** Listens on a loopback port, and carries each connection to the worker over the run's socket. */
export function openPort(port: number): Promise<void> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => carry(client, port));
  return new Promise((resolve, reject) => server.on('error', reject).listen(port, '127.0.0.1', resolve));
}

/** Names the port in two bytes, and waits for the worker's one-byte answer before it sends more. */
function carry(client: Socket, port: number): void {
  const worker = connect({ path: `${EGRESS_DIR}/${SOCKET_NAME}`, allowHalfOpen: true });
  client.on('error', () => worker.destroy());
  worker.on('error', () => client.destroy());
  worker.on('end', () => client.end());
  worker.write(Buffer.from([port >> 8, port & 0xff]));
  worker.once('data', (first: Buffer) => {
    client.write(first.subarray(1));
    client.pipe(worker).pipe(client);
  });
}
