import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { Hono } from 'hono';
import { PullwrightError } from '../../contract/index.js';

const CLOSE_GRACE_MS = 2000;

export interface Listener {
  /** How this machine reaches it. */
  url: string;
  close(): Promise<void>;
}

export async function listen(
  app: Hono,
  { port = 4000, host = '127.0.0.1' }: { port?: number; host?: string },
): Promise<Listener> {
  // Left alone, the adapter swaps the global Request and Response, which the rest of the process uses too.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, host), 'listening').catch((cause: NodeJS.ErrnoException) => {
    const problem =
      cause.code === 'EADDRINUSE'
        ? `Port ${port} of ${host} is in use; stop what listens there, or choose another with --port.`
        : `Cannot listen on port ${port} of ${host} (${cause.code}); choose another with --host or --port.`;
    throw new PullwrightError('invalid_config', problem, { cause });
  });
  return { url: localUrl(server.address() as AddressInfo), close: () => close(server) };
}

function localUrl({ address, family, port }: AddressInfo): string {
  if (address === '0.0.0.0' || address === '::') return `http://127.0.0.1:${port}`;
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}

async function close(server: Server): Promise<void> {
  const cutOff = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS);
  await new Promise((resolve) => server.close(resolve));
  clearTimeout(cutOff);
}
