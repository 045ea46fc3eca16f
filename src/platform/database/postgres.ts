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
 * Writers take turns, as in SQLite: every rule then holds on both, and ids are committed in order, which readers that
 * resume from an id rely on. A transaction takes its turn when it begins, and a lone statement through a trigger.
 */
const TAKE_TURN = 'pg_advisory_xact_lock(1886743660)';
/** The server ends the turn of a process that froze in the middle of it. */
const LONGEST_IDLE_TURN = '10s';

class TurnTakingDriver extends PostgresDriver {
  private lastInLine = Promise.resolve();
  private readonly leaving = new Map<DatabaseConnection, () => void>();

  override async beginTransaction(connection: DatabaseConnection, { accessMode }: TransactionSettings): Promise<void> {
    const begin =
      accessMode === 'read only'
        ? 'begin isolation level repeatable read read only'
        : `begin; set local idle_in_transaction_session_timeout = '${LONGEST_IDLE_TURN}'; select ${TAKE_TURN}`;
    if (accessMode !== 'read only') await this.lineUp(connection);
    await connection.executeQuery(CompiledQuery.raw(begin));
  }

  override releaseConnection(connection: Parameters<PostgresDriver['releaseConnection']>[0]): Promise<void> {
    this.leaving.get(connection)?.();
    this.leaving.delete(connection);
    return super.releaseConnection(connection);
  }

  /** A process asks for one turn at a time. If it froze with ten waiting, each would hold everyone up in its turn. */
  private lineUp(connection: DatabaseConnection): Promise<void> {
    const before = this.lastInLine;
    this.lastInLine = new Promise((leave) => this.leaving.set(connection, leave));
    return before;
  }
}

export function postgresDialect(url: string): Dialect {
  const config = { pool: openPool(url) };
  const dialect = new PostgresDialect(config);
  dialect.createDriver = () => new TurnTakingDriver(config);
  return dialect;
}

/** Runs migrations, and makes lone statements take their turn on the tables that they add. */
export async function withTurnTriggers(trx: Kysely<unknown>, migrate: () => Promise<void>): Promise<void> {
  const before = await tableNames(trx);
  await migrate();
  await sql
    .raw(`create or replace function take_turn() returns trigger language plpgsql
      as 'begin perform ${TAKE_TURN}; return null; end'`)
    .execute(trx);
  for (const table of await tableNames(trx)) {
    if (before.includes(table)) continue;
    await sql`create trigger take_turn before insert or update or delete on ${sql.table(table)}
      for each statement execute function take_turn()`.execute(trx);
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
