import { Kysely } from 'kysely';
import { migrate } from './migrate.js';
import type { Tables } from './schema.js';

/**
 * The database, or a transaction on it. SQLite has one connection: inside a transaction, use only the handle that
 * it gave you, and wait for nothing but the database.
 */
export type Database = Kysely<Tables>;

/** Opens the database and brings its schema up to date. */
export async function openDatabase({ dataDir }: { dataDir: string }): Promise<Database> {
  const { sqliteDialect } = await import('./sqlite.js');
  const db = new Kysely<Tables>({ dialect: sqliteDialect(dataDir) });
  try {
    await migrate(db, 'sqlite');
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
