import type { PostgresPool, PostgresPoolClient } from 'kysely';
import pRetry from 'p-retry';
import pg from 'pg';
import { messageOf, PullwrightError } from '../../contract/index.js';

const CONNECT_TIMEOUT_MS = 30_000;
/** A restart or a failover of the server is waited out. */
const RECONNECTING = { forever: true, maxRetryTime: 60_000, minTimeout: 100, maxTimeout: 2000 };
/** Connection faults, shutdowns, and a transaction that idled too long. */
const PASSING_FAULT = /^(08|57P0|25P03)/;

/** Connections that give numbers as SQLite does, and tell an outage from a faulty query. */
export function openPool(url: string): PostgresPool {
  const types = new pg.TypeOverrides();
  for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);
  const pool = new pg.Pool({
    connectionString: url,
    application_name: 'pullwright',
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    types,
  });
  const broken = new WeakSet<pg.PoolClient>();
  let wasReached = false;
  // Without a listener, a connection that dies would end the process. The pool replaces it.
  pool.on('error', () => {});
  pool.on('connect', (client) => {
    wasReached = true;
    client.on('error', () => broken.add(client));
  });

  async function query(client: pg.PoolClient, text: string, parameters: unknown[]) {
    try {
      return await client.query(text, parameters.map(withoutNul));
    } catch (error) {
      if (error instanceof pg.DatabaseError && PASSING_FAULT.test(error.code ?? '')) broken.add(client);
      throw broken.has(client) ? unavailable(error) : error;
    }
  }

  return {
    async connect() {
      const shouldRetry = () => wasReached && !pool.ending;
      const client = await pRetry(() => pool.connect(), { ...RECONNECTING, shouldRetry }).catch((error) => {
        throw unavailable(error);
      });
      return {
        query: (text: string, parameters: unknown[]) => query(client, text, parameters),
        release: (discard?: boolean) => client.release(discard || broken.has(client)),
      } as unknown as PostgresPoolClient;
    },
    end: () => pool.end(),
  };
}

/** PostgreSQL's text cannot hold NUL, and an agent may print one. */
const withoutNul = (value: unknown) => (typeof value === 'string' ? value.replaceAll('\0', '\uFFFD') : value);

function unavailable(cause: unknown): PullwrightError {
  const problem = cause instanceof AggregateError ? cause.errors[0] : cause;
  return new PullwrightError(
    'database_unavailable',
    `PostgreSQL cannot be used (${messageOf(problem)}); check DATABASE_URL, and that the server is running.`,
    { cause },
  );
}
