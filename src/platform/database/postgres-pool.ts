import { createHash } from 'node:crypto';
import type { PostgresPool, PostgresPoolClient } from 'kysely';
import pRetry from 'p-retry';
import pg from 'pg';
import { messageOf, PullwrightError } from '../../contract/index.js';

const CONNECT_TIMEOUT_MS = 30_000;
/** A restart or a failover of the server is waited out. */
const RECONNECTING = { forever: true, maxRetryTime: 60_000, minTimeout: 100, maxTimeout: 2000 };
/** Connection faults, shutdowns, and a transaction that idled too long. */
const TRANSIENT_FAULT = /^(08|57P0|25P03)/;

/** Each costs memory on the server, for each connection. Later texts are planned anew each time. */
const MAX_PREPARED_STATEMENTS = 500;
/** More come from a list of values, whose text is seldom the same twice. */
const MAX_PREPARED_PARAMETERS = 50;

/**
 * Our queries are written for SQLite's way: nested loops over indexes. Any other plan that was made while the queue was
 * empty would read all of it after a burst. A query that has no index to use then looks costly enough to be compiled.
 */
const PLANNER_SETTINGS = ['enable_seqscan', 'enable_hashjoin', 'enable_mergejoin', 'jit']
  .map((name) => `set ${name} = off`)
  .join('; ');
/** A statement is missing, or there twice: a pooler gives each transaction another connection. */
const POOLER_FAULT = /^(26000|42P05)$/;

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
    client.query(PLANNER_SETTINGS).catch(() => broken.add(client));
  });

  const names = new Map<string, string>();
  let isBehindPooler = false;
  /** Parsing and planning a short query take longer than running it. */
  function nameOf(text: string, parameters: unknown[]): string | undefined {
    if (isBehindPooler) return undefined;
    const isRepeatable = parameters.length > 0 && parameters.length <= MAX_PREPARED_PARAMETERS;
    if (isRepeatable && !names.has(text) && names.size < MAX_PREPARED_STATEMENTS) {
      names.set(text, createHash('sha256').update(text).digest('base64url'));
    }
    return names.get(text);
  }

  async function query(client: pg.PoolClient, text: string, parameters: unknown[]) {
    try {
      return await client.query({ name: nameOf(text, parameters), text, values: parameters.map(withoutNul) });
    } catch (error) {
      if (error instanceof pg.DatabaseError) {
        const code = error.code ?? '';
        isBehindPooler ||= POOLER_FAULT.test(code);
        // The last is for a table that another process has migrated since this connection prepared the statement.
        const isTransient =
          TRANSIENT_FAULT.test(code) || POOLER_FAULT.test(code) || error.routine === 'RevalidateCachedQuery';
        if (isTransient) broken.add(client);
      }
      throw broken.has(client) ? unavailable(error) : error;
    }
  }

  return {
    async connect() {
      const shouldRetry = () => wasReached && !pool.ending;
      const connecting = pRetry(() => pool.connect(), { ...RECONNECTING, shouldRetry });
      const client = await connecting.catch((error) => {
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
