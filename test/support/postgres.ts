import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const VERSIONS = '/usr/lib/postgresql';
const NOBODY = 65534;

/** The folder with Debian's newest PostgreSQL server, if one is installed. */
export const postgresBin = (existsSync(VERSIONS) ? readdirSync(VERSIONS) : [])
  .sort((a, b) => Number(b) - Number(a))
  .map((version) => join(VERSIONS, version, 'bin'))
  .find((bin) => existsSync(join(bin, 'initdb')));

/** Skips the test where there is no server, except in CI. */
export function needsPostgres(context: { skip(reason: string): void }) {
  if (postgresBin) return;
  const reason = 'PostgreSQL is not installed (apt-get install postgresql)';
  if (process.env.CI) throw new Error(reason);
  context.skip(reason);
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A server of its own on loopback, which trusts the user `postgres`. */
export async function startPostgres() {
  const dir = mkdtempSync(join(tmpdir(), 'pullwright-postgres-'));
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : null;
  if (user) chownSync(dir, user.uid, user.gid);
  const run = (program: string, ...args: string[]) =>
    promisify(execFile)(join(postgresBin ?? '', program), args, {
      ...user,
      cwd: dir,
      env: { PGDATA: join(dir, 'data') },
    });

  await run('initdb', '--username=postgres', '--auth=trust', '--encoding=UTF8', '--no-sync');
  const port = await freePort();
  await run('pg_ctl', 'start', '-w', '-t', '170', '-l', 'server.log', '-o', `-h 127.0.0.1 -p ${port} -k '' -F`);
  return {
    port,
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    async stop() {
      await run('pg_ctl', 'stop', '-m', 'immediate');
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
