import { sql } from 'kysely';
import { applyMigrations, type Database, dialectOf } from '../../platform/database/index.js';
import { exportedTables, leftOutTables } from './contents.js';
import type { Header } from './format.js';
import { advanceCounters, dropTables, readCounters } from './tables.js';

/** SQLite keeps a full-text table in several of its own. */
const isLeftOut = (table: string) =>
  table.startsWith('search_text_') || Object.values<readonly string[]>(leftOutTables).flat().includes(table);

/** Replaces our tables with empty ones as the export's release had them, so that its rows migrate as stored ones do. */
export async function rebuildFor(trx: Database, { migrations, counters }: Header) {
  const root = await trx.selectFrom('vault_root').selectAll().executeTakeFirstOrThrow();
  const countersSoFar = await readCounters(trx);
  await dropTables(trx);
  const foreign = await trx.introspection.getTables();
  await applyMigrations(trx, dialectOf(trx), migrations);
  const tables = (await trx.introspection.getTables())
    .filter(({ schema, name }) => !foreign.some((other) => other.schema === schema && other.name === name))
    .map(({ name }) => name)
    .filter((table) => !isLeftOut(table));
  // Migrations write the first rows of some.
  for (const table of tables) await sql`delete from ${sql.table(table)}`.execute(trx);
  await advanceCounters(trx, tables, counters);
  return {
    /** Those that the export may fill. */
    tables,
    async migrateOn(): Promise<void> {
      await applyMigrations(trx, dialectOf(trx));
      await trx.insertInto('vault_root').values(root).execute();
      await advanceCounters(trx, exportedTables, countersSoFar);
    },
  };
}
