import { randomUUID } from 'node:crypto';
import type { Updateable } from 'kysely';
import { PullwrightError } from '../../contract/index.js';
import { type Database, type Tables, withoutWriteLock } from '../../platform/database/index.js';

export function indexOf(db: Database, repositoryId: string) {
  return db.selectFrom('search_indexes').selectAll().where('repository_id', '=', repositoryId).executeTakeFirst();
}

/** Makes the index's row where there is none. */
export function upsertIndex(db: Database, repositoryId: string, changes: { holder: string } | { rebuild: number }) {
  return db
    .insertInto('search_indexes')
    .values({ repository_id: repositoryId, skipped: 0, rebuild: 0, ...changes })
    .onConflict((conflict) => conflict.column('repository_id').doUpdateSet(changes))
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** The right to write one index. A pass that begins takes it from any earlier one, which may only have been frozen. */
export class IndexWriter {
  private constructor(
    private readonly db: Database,
    readonly indexId: number,
    private readonly holder: string,
  ) {}

  static async begin(db: Database, repositoryId: string) {
    const holder = randomUUID();
    const index = await upsertIndex(db, repositoryId, { holder });
    return { index, writer: new IndexWriter(db, index.id, holder) };
  }

  async update(changes: Updateable<Tables['search_indexes']>, db = this.db): Promise<void> {
    const { numUpdatedRows } = await db
      .updateTable('search_indexes')
      .set({ holder: this.holder, ...changes })
      .where((row) => row.and({ id: this.indexId, holder: this.holder }))
      .executeTakeFirst();
    if (numUpdatedRows === 0n) throw new PullwrightError('lease_lost', 'Another worker has taken this index.');
  }

  guarded(work: (trx: Database) => Promise<unknown>): Promise<void> {
    return withoutWriteLock(this.db, async (trx) => {
      await this.update({}, trx);
      await work(trx);
    });
  }
}
