import type { Kysely } from 'kysely';
import { PullwrightError } from '../model/index.js';
import { schemaTools } from './columns.js';
import { migrations, type Tables } from './schema.js';

/** One transaction applies and records them all, so a crash or a second process never sees half a schema. */
export async function migrate(db: Kysely<Tables>, dialect: 'sqlite' | 'postgres'): Promise<void> {
  await db.transaction().execute(async (trx) => {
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
    for (const [name, migration] of Object.entries(migrations)) {
      if (applied.includes(name)) continue;
      await migration(schemaTools(trx as unknown as Kysely<unknown>, dialect));
      await trx.insertInto('migrations').values({ name }).execute();
    }
  });
}
