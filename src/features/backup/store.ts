import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, PullwrightError } from '../../contract/index.js';
import type { Environment } from '../../platform/config/index.js';
import {
  DATABASE_FILE,
  type Database,
  hadDatabase,
  openDatabase,
  storeVariables,
} from '../../platform/database/index.js';

export const databaseUrl = (environment: Environment) => environment.read(storeVariables).DATABASE_URL;

/** For a person who must be sure which instance is meant. Holds no password. */
export function describePlace(environment: Environment): string {
  const url = databaseUrl(environment);
  if (!url) return environment.dataDir;
  const { host, pathname } = new URL(url);
  return `PostgreSQL at ${host}${pathname}`;
}

export const noInstance = (environment: Environment) =>
  new PullwrightError(
    'not_found',
    `There is no instance in ${describePlace(environment)}; run this with the service's PROPR_DATA_DIR and DATABASE_URL.`,
  );

/** Opening would make one, and a mistyped folder would give an empty backup. */
export function requireInstance(environment: Environment): void {
  const { dataDir } = environment;
  if (databaseUrl(environment) || hadDatabase(dataDir) || existsSync(join(dataDir, DATABASE_FILE))) return;
  throw noInstance(environment);
}

/** On a connection of its own: SQLite's has one, which a long transaction would keep from the service. */
export async function withDatabase<Result>(
  environment: Environment,
  work: (db: Database) => Promise<Result>,
  { mayBeEmpty = false } = {},
) {
  const url = databaseUrl(environment);
  const db = await openDatabase({ dataDir: environment.dataDir, url, mayBeEmpty }).catch((cause) => {
    if (cause instanceof PullwrightError) throw cause;
    const remedy = url ? 'check DATABASE_URL' : 'check its permissions';
    const problem = `The database in ${describePlace(environment)} cannot be opened (${messageOf(cause)})`;
    throw new PullwrightError('invalid_config', `${problem}; ${remedy}.`, { cause });
  });
  try {
    return await work(db);
  } finally {
    await db.destroy();
  }
}

export async function migrationsOf(db: Database): Promise<string[]> {
  return (await db.selectFrom('migrations').select('name').execute()).map(({ name }) => name).sort();
}
