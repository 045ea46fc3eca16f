import { Kysely, PostgresAdapter } from 'kysely';
import { z } from 'zod';
import { variable } from '../config/index.js';
import { migrate } from './migrate.js';
import type { Tables } from './schema.js';

/**
 * The database, or a transaction on it. Writers take turns, so a transaction needs no lock of its own. Inside one, use
 * only the handle that it gave you, and wait for nothing but the database.
 */
export type Database = Kysely<Tables>;

export const storeVariables = {
  DATABASE_URL: variable.connection(
    'PostgreSQL, for an instance on several machines. Without it, SQLite in the data directory.',
    'a postgres:// address',
    z.url({ protocol: /^postgres(ql)?$/ }),
  ),
};

/** Opens the database and brings its schema up to date. */
export async function openDatabase({ dataDir, url }: { dataDir: string; url?: string }): Promise<Database> {
  const dialect = url
    ? (await import('./postgres.js')).postgresDialect(url)
    : (await import('./sqlite.js')).sqliteDialect(dataDir);
  const db = new Kysely<Tables>({ dialect });
  try {
    await migrate(db, dialectOf(db));
    return db;
  } catch (error) {
    await db.destroy();
    throw error;
  }
}

/** Runs the work in the caller's transaction if there is one, else in a new one. */
export function inTransaction<Result>(db: Database, work: (trx: Database) => Promise<Result>): Promise<Result> {
  return db.isTransaction ? work(db) : db.transaction().execute(work);
}

/** For the little that portable SQL cannot say. */
export function dialectOf(db: Database): 'sqlite' | 'postgres' {
  return db.getExecutor().adapter instanceof PostgresAdapter ? 'postgres' : 'sqlite';
}
