import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, PullwrightError } from '../../contract/index.js';
import { loadSqlite } from './sqlite-binding.js';

export const DATABASE_FILE = 'pullwright.db';
/** Written once an instance has its database, so it shows that the data directory had one. */
export const MACHINE_ID_FILE = 'machine-id';

const RESTORE = 'run `pullwright restore FILE` with an export, or put back a copy of the database';
const START_OVER = '`pullwright reset --full` starts a new instance instead';

export const hadDatabase = (dataDir: string) => existsSync(join(dataDir, MACHINE_ID_FILE));

export const sqliteCodeOf = (error: unknown) => String((error as { code?: unknown } | null)?.code);

export const isCorruption = (error: unknown) => /^SQLITE_(CORRUPT|NOTADB)/.test(sqliteCodeOf(error));

export function damagedFile(path: string, detail: string): PullwrightError {
  return new PullwrightError(
    'database_damaged',
    `The database ${path} is damaged (${detail}). Stop the service, move ${DATABASE_FILE}* to a safe place, and ${RESTORE}. Without a backup, the \`.recover\` command of sqlite3 may save most of it; ${START_OVER}.`,
  );
}

export function emptiedPostgres(dataDir: string): PullwrightError {
  return new PullwrightError(
    'database_damaged',
    `The database at DATABASE_URL is empty, but ${dataDir} has the files of an instance, so it is damaged or is the wrong one. Correct DATABASE_URL, or ${RESTORE}; ${START_OVER}.`,
  );
}

function missingFile(path: string): PullwrightError {
  return new PullwrightError(
    'database_damaged',
    `The database ${path} is missing or empty beside the other files of an instance, so it is damaged or lost. If the instance uses PostgreSQL, set DATABASE_URL. Otherwise ${RESTORE}; ${START_OVER}.`,
  );
}

export const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** Throws `database_damaged`. It only reads: a connection that may write would move the log into a damaged file. */
export function inspectSqlite(dataDir: string, { mayBeEmpty, everyPage }: { mayBeEmpty: boolean; everyPage: boolean }) {
  const path = join(dataDir, DATABASE_FILE);
  // In this order, since another process may be making the database just now.
  const hasLog = sizeOf(`${path}-wal`) > 0;
  // SQLite would delete the log of an empty file, and it reads a file of one byte as empty.
  if (sizeOf(path) <= 1) {
    if (hasLog) throw damagedFile(path, 'it is empty, and only its write-ahead log is left');
    if (mayBeEmpty) return;
    throw missingFile(path);
  }
  const database = new (loadSqlite())(path, { readonly: true, timeout: 30_000 });
  try {
    const hasTables = database.prepare("select 1 from sqlite_master where name = 'migrations'").get();
    if (!hasTables && !mayBeEmpty) throw missingFile(path);
    const verdict = everyPage ? String(database.pragma('quick_check(1)', { simple: true })) : 'ok';
    if (verdict !== 'ok') throw damagedFile(path, verdict.split('\n').at(-1) ?? verdict);
  } catch (error) {
    if (isCorruption(error)) throw damagedFile(path, messageOf(error));
    // A crash during the very first start leaves a journal, which only a writer can roll back.
    if (sqliteCodeOf(error) !== 'SQLITE_READONLY_ROLLBACK') throw error;
  } finally {
    database.close();
  }
}
