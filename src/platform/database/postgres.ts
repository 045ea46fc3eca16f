import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Kysely,
  PostgresDialect,
  PostgresDriver,
  sql,
  type TransactionSettings,
} from 'kysely';
import { PullwrightError } from '../../contract/index.js';
import { openPool } from './postgres-pool.js';

/**
 * One writer at a time, as in SQLite: every rule then holds on both, and ids are committed in order, which readers that
 * resume from an id rely on. A transaction takes the lock when it begins, and a lone statement through a trigger.
 */
const TAKE_LOCK = 'pg_advisory_xact_lock(1886743660)';
/** The server takes the lock from a process that froze while holding it. */
const MAX_IDLE_WITH_LOCK = '10s';

/** Writes to these are frequent or large, and each is safe by itself, so they hold no change of a task up. */
const UNLOCKED_TABLES = [
  ...['log_chunks', 'blobs', 'check_observations'],
  ...['search_indexes', 'search_files', 'search_text'],
  ...['task_queue', 'scheduled_jobs', 'leases', 'agent_offers'],
];

class LockingDriver extends PostgresDriver {
  private lastInLine = Promise.resolve();
  private readonly leaving = new Map<DatabaseConnection, () => void>();

  override async beginTransaction(connection: DatabaseConnection, settings: TransactionSettings): Promise<void> {
    const { accessMode, isolationLevel } = settings;
    let begin = `begin; set local idle_in_transaction_session_timeout = '${MAX_IDLE_WITH_LOCK}'`;
    if (accessMode === 'read only') begin = 'begin isolation level repeatable read read only';
    // Only `withoutWriteLock` names a level.
    else if (!isolationLevel) {
      begin += `; select ${TAKE_LOCK}`;
      await this.lineUp(connection);
    }
    await connection.executeQuery(CompiledQuery.raw(begin));
  }

  override releaseConnection(connection: Parameters<PostgresDriver['releaseConnection']>[0]): Promise<void> {
    this.leaving.get(connection)?.();
    this.leaving.delete(connection);
    return super.releaseConnection(connection);
  }

  /** A process asks for the lock once at a time. If it froze with ten requests waiting, each would hold everyone up. */
  private lineUp(connection: DatabaseConnection): Promise<void> {
    const before = this.lastInLine;
    this.lastInLine = new Promise((leave) => this.leaving.set(connection, leave));
    return before;
  }
}

export function postgresDialect(url: string): Dialect {
  const config = { pool: openPool(url) };
  const dialect = new PostgresDialect(config);
  dialect.createDriver = () => new LockingDriver(config);
  return dialect;
}

/** Runs migrations, and makes lone statements take the lock on those of our tables that need it. */
export async function withLockTriggers(trx: Kysely<unknown>, migrate: () => Promise<void>): Promise<void> {
  const triggers = sql<{ name: string }>`select relname as name from pg_trigger join pg_class on pg_class.oid = tgrelid
    where tgname = 'take_turn' and relnamespace = current_schema()::regnamespace`;
  const withTrigger = async () => (await triggers.execute(trx)).rows.map(({ name }) => name);
  const ours = await withTrigger();
  const foreign = (await tableNames(trx)).filter((table) => !ours.includes(table));
  await migrate();
  await sql
    .raw(`create or replace function take_turn() returns trigger language plpgsql
      as 'begin perform ${TAKE_LOCK}; return null; end'`)
    .execute(trx);
  const locked = await withTrigger();
  for (const table of await tableNames(trx)) {
    const needsLock = !UNLOCKED_TABLES.includes(table) && !foreign.includes(table);
    if (needsLock === locked.includes(table)) continue;
    const change = needsLock
      ? sql`create trigger take_turn before insert or update or delete on ${sql.table(table)}
          for each statement execute function take_turn()`
      : sql`drop trigger take_turn on ${sql.table(table)}`;
    await change.execute(trx);
  }
}

/** DATABASE_URL is a common name, and may be set for some other program. */
export async function refuseForeignDatabase(db: Kysely<unknown>): Promise<void> {
  const tables = await tableNames(db);
  if (tables.length === 0 || tables.includes('vault_root')) return;
  throw new PullwrightError(
    'invalid_config',
    `DATABASE_URL names a database with tables of another program, such as "${tables[0]}"; point it at an empty one, or unset it to use SQLite.`,
  );
}

export async function tableNames(db: Kysely<unknown>): Promise<string[]> {
  const query = sql<{ tablename: string }>`select tablename from pg_tables where schemaname = current_schema()`;
  return (await query.execute(db)).rows.map((row) => row.tablename);
}
