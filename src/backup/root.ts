import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Environment } from '../config/index.js';
import { secretsVariables } from '../secrets/index.js';
import type { Database } from '../store/index.js';

/** A variable's name, or that of the generated key's file. Undefined until an instance has been started. */
export async function recordedRoot(db: Database): Promise<string | undefined> {
  return (await db.selectFrom('vault_root').select('source').executeTakeFirst())?.source;
}

/**
 * The environment with no root key but the database's own. A vault that is opened with a higher-ranked one moves to it,
 * so a SESSION_SECRET that the shell has for some other program would lock the service out of its secrets.
 */
export async function keepingRoot(db: Database, environment: Environment): Promise<Environment> {
  const { raw, home, dataDir } = environment;
  const source = await recordedRoot(db);
  const isHere = source && (source in secretsVariables ? raw[source] : existsSync(join(dataDir, source)));
  // This machine may have the same key under another name.
  if (!isHere) return environment;
  const unset = Object.keys(secretsVariables).flatMap((name) => (name === source ? [] : [[name, '']]));
  return new Environment({ ...raw, ...Object.fromEntries(unset), HOME: home, PROPR_DATA_DIR: dataDir });
}
