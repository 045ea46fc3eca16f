import type { Kysely } from 'kysely';
import { PullwrightError } from '../model/index.js';
import { schemaTools } from './columns.js';
import { migrations, type Tables } from './schema.js';

/** One transaction applies and records them all, so a crash or a second process never sees half a schema. */
export async function migrate(db: Kysely<Tables>, dialect: 'sqlite' | 'postgres'): Promise<void> {
  const postgres = dialect === 'postgres' ? await import('./postgres.js') : null;
  await db.transaction().execute(async (trx) => {
    const untyped = trx as unknown as Kysely<unknown>;
    await postgres?.refuseForeignDatabase(untyped);
    await trx.schema
      .createTable('migrations')
      .ifNotExists()
      .addColumn('name', 'text', (column) => column.primaryKey())
      .execute();
    const applied = (await trx.selectFrom('migrations').select('name').execute()).map((row) => row.name);
    const unknown = applied.find((name) => !(name in migrations));
    if (unknown) {
      throw new PullwrightError(
        'invalid_config',
        `The database was written by a newer Pullwright (it has the migration "${unknown}"); upgrade this one.`,
      );
    }
    const pending = Object.entries(migrations).filter(([name]) => !applied.includes(name));
    if (pending.length === 0) return;
    const apply = async () => {
      for (const [name, migration] of pending) {
        await migration(schemaTools(untyped, dialect));
        await trx.insertInto('migrations').values({ name }).execute();
      }
    };
    await (postgres ? postgres.withTurnTriggers(untyped, apply) : apply());
  });
}
