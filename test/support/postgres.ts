import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { freePort } from './ports.js';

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

/** A server of its own on loopback, which trusts the user `postgres`. */
export async function startPostgres({ fsync = false } = {}) {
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
  const settings = ['-w', '-t', '170', '-l', 'server.log', '-o', `-h 127.0.0.1 -p ${port} -k '' -c fsync=${fsync}`];
  await run('pg_ctl', 'start', ...settings);
  return {
    port,
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    restart: () => run('pg_ctl', 'restart', '-m', 'fast', ...settings),
    async stop() {
      await run('pg_ctl', 'stop', '-m', 'immediate');
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

/** The address of a new, empty database on that server. */
export async function emptyDatabase(serverUrl: string) {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  const client = new pg.Client(serverUrl);
  await client.connect();
  await client.query(`create database ${name}`).finally(() => client.end());
  return new URL(name, serverUrl).href;
}
