import type { Database } from './database.js';

const AFTER_COMMIT = Symbol('callbacks that wait for the commit');
type Transaction = Database & { [AFTER_COMMIT]?: (() => void)[] };

/** Runs the work in the caller's transaction if there is one, else in a new one. */
export async function inTransaction<Result>(db: Database, work: (trx: Database) => Promise<Result>): Promise<Result> {
  if (db.isTransaction) return work(db);
  const callbacks: (() => void)[] = [];
  const result = await db.transaction().execute((trx) => work(Object.assign(trx, { [AFTER_COMMIT]: callbacks })));
  for (const callback of callbacks) callback();
  return result;
}

/** Calls back once the write that was just made can be read by others, and never after a rollback. */
export function afterCommit(db: Transaction, callback: () => void): void {
  if (db[AFTER_COMMIT]) db[AFTER_COMMIT].push(callback);
  else callback();
}

/** A transaction that does not take PostgreSQL's write lock. It may write only to the tables in `UNLOCKED_TABLES`. */
export function withoutWriteLock<Result>(db: Database, work: (trx: Database) => Promise<Result>): Promise<Result> {
  return db.transaction().setIsolationLevel('read committed').execute(work);
}
