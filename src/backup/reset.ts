import type { Environment } from '../config/index.js';
import { removeStaging } from '../extensions/index.js';
import { type Database, inTransaction } from '../store/index.js';
import type { Tasks } from '../tasks/index.js';
import { removeOurFiles } from './files.js';
import { requireStopped } from './presence.js';
import { databaseUrl, requireInstance, withDatabase } from './store.js';
import { dropTables } from './tables.js';

/** Cancels every task that has not ended, as its owner could. Gives their ids. */
export function cancelEverything({ db, tasks }: { db: Database; tasks: Tasks }): Promise<string[]> {
  return inTransaction(db, async (trx) => {
    const active = await tasks.list(
      { states: ['queued', 'waiting', 'preparing', 'running', 'proving', 'publishing'] },
      trx,
    );
    for (const { id } of active) await tasks.cancel(id, 'cancelled_by_user', trx);
    return active.map(({ id }) => id);
  });
}

/** Needs no root key, since losing it is one reason to start over. Gives the names left in the data directory. */
export async function resetFully(environment: Environment): Promise<string[]> {
  requireInstance(environment);
  await withDatabase(environment, async (db) => {
    await requireStopped(db);
    await removeStaging({ db, environment });
    if (databaseUrl(environment)) await inTransaction(db, dropTables);
  });
  return removeOurFiles(environment.dataDir);
}
