import type { Kysely } from 'kysely';
import { PullwrightError } from '../../contract/index.js';
import { schemaTools } from './columns.js';
import { migrations, type Tables } from './schema.js';

type Dialect = 'sqlite' | 'postgres';

export const unknownMigration = (names: string[]) => names.find((name) => !Object.hasOwn(migrations, name));

/** One transaction applies and records them all, so a crash or a second process never sees half a schema. */
export async function migrate(db: Kysely<Tables>, dialect: Dialect, beforeUpgrade?: () => void): Promise<void> {
  const postgres = dialect === 'postgres' ? await import('./postgres.js') : null;
  await db.transaction().execute(async (trx) => {
    await postgres?.refuseForeignDatabase(trx as unknown as Kysely<unknown>);
    await applyMigrations(trx, dialect, undefined, beforeUpgrade);
  });
}

/** Those that are wanted and not yet applied, in the caller's transaction. */
export async function applyMigrations(
  trx: Kysely<Tables>,
  dialect: Dialect,
  wanted = Object.keys(migrations),
  beforeUpgrade?: () => void,
) {
  const untyped = trx as unknown as Kysely<unknown>;
  await trx.schema
    .createTable('migrations')
    .ifNotExists()
    .addColumn('name', 'text', (column) => column.primaryKey())
    .execute();
  const applied = (await trx.selectFrom('migrations').select('name').execute()).map((row) => row.name);
  const unknown = unknownMigration(applied);
  if (unknown) {
    throw new PullwrightError(
      'invalid_config',
      `The database was written by a newer Pullwright (it has the migration "${unknown}"); upgrade this one.`,
    );
  }
  const pending = Object.entries(migrations).filter(([name]) => wanted.includes(name) && !applied.includes(name));
  if (pending.length === 0) return;
  if (applied.length > 0) beforeUpgrade?.();
  const apply = async () => {
    for (const [name, migration] of pending) {
      await migration(schemaTools(untyped, dialect));
      await trx.insertInto('migrations').values({ name }).execute();
    }
  };
  await (dialect === 'postgres' ? (await import('./postgres.js')).withLockTriggers(untyped, apply) : apply());
}
