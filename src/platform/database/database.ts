import { join } from 'node:path';
import { Kysely, PostgresAdapter } from 'kysely';
import { z } from 'zod';
import { variable } from '../config/index.js';
import { DATABASE_FILE, emptiedPostgres, hadDatabase, inspectSqlite, sizeOf } from './damage.js';
import { migrate } from './migrate.js';
import type { Tables } from './schema.js';
import { copyBeforeUpgrade } from './upgrade-copy.js';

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

interface DatabaseOptions {
  dataDir: string;
  url?: string;
  /** For a restore or a reset. Otherwise an empty database beside the files of an instance is refused. */
  mayBeEmpty?: boolean;
  /** Told when a query meets a damaged page. */
  onDamage?(error: Error): void;
}

/** Opens the database and brings its schema up to date. Throws `database_damaged` before it writes to a damaged one. */
export async function openDatabase({ dataDir, url, onDamage, ...options }: DatabaseOptions): Promise<Database> {
  const mayBeEmpty = options.mayBeEmpty || !hadDatabase(dataDir);
  if (!url) inspectSqlite(dataDir, { mayBeEmpty, everyPage: true });
  const dialect = url
    ? (await import('./postgres.js')).postgresDialect(url)
    : (await import('./sqlite.js')).sqliteDialect(dataDir, onDamage);
  const db = new Kysely<Tables>({ dialect });
  try {
    // Beside a SQLite file, the instance's files are that database's.
    if (url && !mayBeEmpty && sizeOf(join(dataDir, DATABASE_FILE)) === 0) {
      const tables = await (await import('./postgres.js')).tableNames(db as unknown as Kysely<unknown>);
      if (tables.length === 0) throw emptiedPostgres(dataDir);
    }
    await migrate(db, dialectOf(db), url ? undefined : () => copyBeforeUpgrade(dataDir));
    return db;
  } catch (error) {
    await db.destroy();
    throw error;
  }
}

/** For the little that portable SQL cannot say. */
export function dialectOf(db: Database): 'sqlite' | 'postgres' {
  return db.getExecutor().adapter instanceof PostgresAdapter ? 'postgres' : 'sqlite';
}
