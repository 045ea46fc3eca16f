import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import which from 'which';
import { freePort } from './ports.js';

const program = which.sync('redis-server', { nothrow: true });

/** Skips the test where there is no server, except in CI. */
export function needsRedis(context: { skip(reason: string): void }) {
  if (program) return;
  const reason = 'Redis is not installed (apt-get install redis-server)';
  if (process.env.CI) throw new Error(reason);
  context.skip(reason);
}

/** A server of its own on loopback, which keeps nothing. */
export async function startRedis(port?: number) {
  port ??= await freePort();
  const server = spawn(program ?? '', ['--bind', '127.0.0.1', '--port', `${port}`, '--save', ''], {
    cwd: tmpdir(),
    env: {},
  });
  const exited = once(server, 'exit');
  await new Promise((ready, fail) => {
    server.stdout.on('data', (text) => /Ready to accept/.test(text) && ready(null));
    exited.then(() => fail(new Error('Redis did not start')));
  });
  return {
    port,
    url: `redis://127.0.0.1:${port}`,
    async stop() {
      server.kill('SIGKILL');
      await exited;
    },
  };
}
