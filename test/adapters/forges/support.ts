import { once } from 'node:events';
import { createServer, type RequestListener, request, type ServerResponse } from 'node:http';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { createForges } from '../../../src/adapters/forges/index.js';
import { Environment } from '../../../src/platform/config/index.js';
import { silentLogger } from '../../support/store.js';

export function forgesWith(values: Record<string, string>, onSecret: (value: string) => void = () => {}, more = {}) {
  const environment = new Environment({ HOME: '/nonexistent', PATH: process.env.PATH, ...values });
  return createForges({ environment, logger: silentLogger, onSecret }, more);
}

/** A server on loopback that ends with the test. Gives its address. */
export async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${(server.address() as { port: number }).port}`;
}

type Fault = 'drop' | ((response: ServerResponse) => void);

/** Stands before a forge. A fault hits the next request that matches; `drop` lets it through and loses the answer. */
export async function faultyProxy(target: string) {
  const faults: { pattern: RegExp; fault: Fault }[] = [];
  const seen: string[] = [];
  const url = await serve((incoming, response) => {
    const line = `${incoming.method} ${incoming.url}`;
    seen.push(line);
    const index = faults.findIndex(({ pattern }) => pattern.test(line));
    const fault = index < 0 ? null : faults.splice(index, 1)[0].fault;
    if (typeof fault === 'function') return fault(response);
    const forwarded = request(
      `${target}${incoming.url}`,
      { method: incoming.method, headers: incoming.headers },
      (answer) => {
        if (fault === 'drop') answer.resume().on('end', () => response.destroy());
        else answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
      },
    );
    incoming.pipe(forwarded.on('error', () => response.destroy()));
  });
  return { url, seen, fail: (pattern: RegExp, fault: Fault) => faults.push({ pattern, fault }) };
}

export function git(cwd: string, args: string[], authorization?: string) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_TERMINAL_PROMPT: '0' };
  const config = [
    'user.name=Test',
    'user.email=test@example.com',
    ...(authorization ? [`http.extraHeader=Authorization: ${authorization}`] : []),
  ];
  return execa('git', [...config.flatMap((entry) => ['-c', entry]), ...args], { cwd, env, extendEnv: false });
}

export const failure = (code: string, message = /./) => ({ code, message: expect.stringMatching(message) });
