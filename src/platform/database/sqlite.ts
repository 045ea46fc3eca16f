import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type Sqlite from 'better-sqlite3';
import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type SqliteDatabase,
  SqliteDialect,
  type SqliteDialectConfig,
  SqliteDriver,
  type TransactionSettings,
} from 'kysely';
import { LRUCache } from 'lru-cache';
import { messageOf, PullwrightError } from '../../contract/index.js';
import { DATABASE_FILE, damagedFile, isCorruption, sqliteCodeOf } from './damage.js';
import { loadSqlite } from './sqlite-binding.js';

const KEPT_SQL_LENGTH = 100_000;

/** A deferred transaction that starts to write fails at once, without waiting, if another process wrote first. */
class ImmediateDriver extends SqliteDriver {
  constructor(
    config: SqliteDialectConfig,
    private readonly database: Sqlite.Database,
  ) {
    super(config);
  }

  override async beginTransaction(connection: DatabaseConnection, settings?: TransactionSettings): Promise<void> {
    await connection.executeQuery(
      CompiledQuery.raw(settings?.accessMode === 'read only' ? 'begin' : 'begin immediate'),
    );
  }

  /** On a full disk SQLite has already rolled back, and its complaint about that would hide the cause. */
  override async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    if (this.database.inTransaction) await super.rollbackTransaction(connection);
  }
}

export function sqliteDialect(dataDir: string, onDamage?: (error: Error) => void): Dialect {
  const Database = loadSqlite();
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const path = join(dataDir, DATABASE_FILE);
  // Closing any descriptor of a file drops the process's locks on it, so one that exists is left alone.
  if (!existsSync(path)) writeFileSync(path, '', { flag: 'a', mode: 0o600 });
  const database = new Database(path, { timeout: 30_000 });
  database.pragma('journal_mode = WAL');
  database.pragma('synchronous = FULL');
  database.pragma('secure_delete = FAST');
  const config = { database: explainingFaults(keepingStatements(database), path, onDamage) };
  const dialect = new SqliteDialect(config);
  dialect.createDriver = () => new ImmediateDriver(config, database);
  return dialect;
}

/** Compiling a task's statements takes as long as running them. One that is being streamed from is not shared. */
function keepingStatements(database: Sqlite.Database): SqliteDatabase {
  const kept = new LRUCache<string, Sqlite.Statement>({
    maxSize: KEPT_SQL_LENGTH,
    sizeCalculation: (_statement, text) => text.length,
    memoMethod: (text) => database.prepare(text),
  });
  return {
    prepare: (text) => kept.memo(text, { forceRefresh: kept.peek(text)?.busy }),
    close: () => database.close(),
  };
}

/** Damage and a full disk become errors with a code, so that a task waits for room and a person learns the remedy. */
function explainingFaults(database: SqliteDatabase, path: string, onDamage?: (error: Error) => void): SqliteDatabase {
  function explained<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (cause) {
      if (sqliteCodeOf(cause) === 'SQLITE_FULL') {
        throw new PullwrightError('database_unavailable', `The disk of ${path} is full; free some of it.`, { cause });
      }
      if (!isCorruption(cause)) throw cause;
      const error = damagedFile(path, messageOf(cause));
      onDamage?.(error);
      throw error;
    }
  }
  return {
    close: () => database.close(),
    prepare(text) {
      const statement = explained(() => database.prepare(text));
      return {
        reader: statement.reader,
        all: (parameters) => explained(() => statement.all(parameters)),
        run: (parameters) => explained(() => statement.run(parameters)),
        iterate: (parameters) => statement.iterate(parameters),
      };
    },
  };
}
