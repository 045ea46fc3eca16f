import { sql } from 'kysely';
import { type Database, dialectOf } from '../../platform/database/index.js';
import { allTables, type ExportedTable } from './contents.js';
import type { Row } from './format.js';

// What an export needs of a database, where SQLite and PostgreSQL differ.

const ROWS_PER_FETCH = 100;

/** Holds a few rows at a time. Needs a transaction. */
export async function* streamRows(trx: Database, table: ExportedTable): AsyncGenerator<Row> {
  const query = trx.selectFrom(table).selectAll().$castTo<Row>();
  if (dialectOf(trx) === 'sqlite') return yield* query.stream();
  await sql`declare exported no scroll cursor for ${query}`.execute(trx);
  for (let full = true; full; ) {
    const { rows } = await sql<Row>`fetch ${sql.lit(ROWS_PER_FETCH)} from exported`.execute(trx);
    yield* rows;
    full = rows.length === ROWS_PER_FETCH;
  }
  await sql`close exported`.execute(trx);
}

/** The highest id that each table has given out, even to a row that is gone. */
export async function readCounters(trx: Database): Promise<Record<string, number>> {
  type Counter = { name: string; seq: number };
  const query =
    dialectOf(trx) === 'sqlite'
      ? sql<Counter>`select name, seq from sqlite_sequence`
      : sql<Counter>`select regexp_replace(sequencename, '_id_seq$', '') as name, last_value as seq
          from pg_sequences where schemaname = current_schema() and last_value is not null`;
  const { rows } = await query.execute(trx);
  return Object.fromEntries(rows.map((row) => [row.name, row.seq]));
}

/** Only ever forward, so that no id is given out twice. */
export async function advanceCounters(trx: Database, tables: readonly string[], counters: Record<string, number>) {
  const current = await readCounters(trx);
  for (const table of tables) {
    const last = counters[table] ?? 0;
    if (last <= (current[table] ?? 0)) continue;
    if (dialectOf(trx) === 'postgres') {
      await sql`select setval(pg_get_serial_sequence(${table}, 'id'), ${last})`.execute(trx);
    } else {
      await sql`delete from sqlite_sequence where name = ${table}`.execute(trx);
      await sql`insert into sqlite_sequence (name, seq) values (${table}, cast(${last} as integer))`.execute(trx);
    }
  }
}

/** Leaves the PostgreSQL database, and any table that is not ours. */
export async function dropTables(trx: Database): Promise<void> {
  for (const table of allTables) await trx.schema.dropTable(table).execute();
  if (dialectOf(trx) === 'postgres') await sql`drop function take_turn`.execute(trx);
}
