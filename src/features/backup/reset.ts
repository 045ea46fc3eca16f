import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { configureAdapters } from '../../adapters/agents/index.js';
import { activeStates, hasCode, PullwrightError } from '../../contract/index.js';
import { instanceId, removeStaging } from '../../domain/extensions/index.js';
import type { Tasks } from '../../engine/tasks/index.js';
import type { Environment } from '../../platform/config/index.js';
import { DATABASE_FILE, type Database, inTransaction, openDatabase } from '../../platform/database/index.js';
import { removeOurFiles } from './files.js';
import { requireStopped } from './presence.js';
import { databaseUrl, describePlace, requireInstance, withDatabase } from './store.js';
import { dropTables } from './tables.js';

/** Cancels every task that has not ended, as its owner could. Gives their ids. */
export function cancelEverything(
  { db, tasks }: { db: Database; tasks: Tasks },
  first: (trx: Database) => Promise<void>,
): Promise<string[]> {
  return inTransaction(db, async (trx) => {
    await first(trx);
    const active = await tasks.list({ states: activeStates }, trx);
    for (const { id } of active) await tasks.cancel(id, 'cancelled_by_user', trx);
    return active.map(({ id }) => id);
  });
}

/** Needs no root key, since losing it is one reason to start over. Gives the names left in the data directory. */
export async function resetFully(environment: Environment): Promise<string[]> {
  requireInstance(environment);
  const empty = async (db: Database) => {
    await requireStopped(db);
    if (databaseUrl(environment)) await requireOwnDataDir(db, environment);
    const saved = await db.selectFrom('agent_accounts').select('id').execute();
    await removeStaging({ db, environment });
    if (databaseUrl(environment)) await inTransaction(db, dropTables);
    return saved.map(({ id }) => id);
  };
  const agentIds = await withDatabase(environment, empty, { mayBeEmpty: true }).catch((error) => {
    if (hasCode(error, 'database_damaged') && !databaseUrl(environment)) return [];
    throw error;
  });
  // An agent that was discovered has its type for an id.
  return removeOurFiles(environment.dataDir, [...agentIds, ...configureAdapters(environment).keys()]);
}

/** A SQLite file beside PostgreSQL may be left from a move, or be another instance, which DATABASE_URL hides. */
async function requireOwnDataDir(db: Database, environment: Environment): Promise<void> {
  const { dataDir } = environment;
  if (!existsSync(join(dataDir, DATABASE_FILE))) return;
  const local = await openDatabase({ dataDir });
  try {
    if ((await instanceId(local)) === (await instanceId(db))) return await requireStopped(local);
  } finally {
    await local.destroy();
  }
  throw new PullwrightError(
    'conflict',
    `${dataDir} holds another instance than ${describePlace(environment)}; unset DATABASE_URL to reset that one, or set another PROPR_DATA_DIR.`,
  );
}
