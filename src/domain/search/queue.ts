import { randomUUID } from 'node:crypto';
import type { Updateable } from 'kysely';
import { PullwrightError } from '../../contract/index.js';
import type { Database, Tables } from '../../platform/database/index.js';

type Changes = Updateable<Tables['search_indexes']>;

const FRESH = { skipped: 0, failures: 0, due_at: 0, requested: 1, rebuild: 0, lease_until: 0 };

export function indexOf(db: Database, repositoryId: string) {
  return db.selectFrom('search_indexes').selectAll().where('repository_id', '=', repositoryId).executeTakeFirst();
}

export async function requestIndexing(db: Database, repositoryId: string, full = false): Promise<void> {
  const request = { requested: 1, ...(full && { rebuild: 1 }) };
  await db
    .insertInto('search_indexes')
    .values({ ...FRESH, repository_id: repositoryId })
    .onConflict((conflict) => conflict.column('repository_id').doUpdateSet(request))
    .execute();
}

/** Gives each newly watched repository its place in the queue. */
export async function enrolRepositories(db: Database): Promise<void> {
  const missing = await db
    .selectFrom('repositories')
    .select('id')
    .where('watched', '=', 1)
    .where('id', 'not in', db.selectFrom('search_indexes').select('repository_id'))
    .execute();
  for (const { id } of missing) await requestIndexing(db, id);
}

/** The indexes that need a pass and have none running, longest due first. That of an unwatched repository always does. */
export function dueIndexes(db: Database) {
  return db
    .selectFrom('search_indexes')
    .innerJoin('repositories', 'repositories.id', 'repository_id')
    .select(['search_indexes.id', 'repository_id', 'due_at', 'requested', 'rebuild', 'watched'])
    .where('lease_until', '<=', Date.now())
    .where((row) => row.or([row('requested', '=', 1), row('due_at', '<=', Date.now()), row('watched', '=', 0)]))
    .orderBy('due_at')
    .execute();
}

export type DueIndex = Awaited<ReturnType<typeof dueIndexes>>[number];

/** The right to write one index, for one pass. */
export class IndexLease {
  private readonly holder = randomUUID();

  constructor(
    private readonly db: Database,
    readonly indexId: number,
    private readonly durationMs: number,
  ) {}

  /** False if another process was quicker. The index stays due until the pass ends, so a crash loses no request. */
  async take({ due_at, requested, rebuild }: DueIndex): Promise<boolean> {
    const { numUpdatedRows } = await this.db
      .updateTable('search_indexes')
      .set({ holder: this.holder, lease_until: Date.now() + this.durationMs, due_at: 0, requested: 0 })
      .where((row) => row.and({ id: this.indexId, due_at, requested, rebuild }))
      .where('lease_until', '<=', Date.now())
      .executeTakeFirst();
    return numUpdatedRows > 0;
  }

  /** Renews the lease, with these changes. False once another pass has taken it. */
  async renew(changes: Changes = {}, db = this.db): Promise<boolean> {
    const { numUpdatedRows } = await db
      .updateTable('search_indexes')
      .set({ lease_until: Date.now() + this.durationMs, ...changes })
      .where((row) => row.and({ id: this.indexId, holder: this.holder }))
      .executeTakeFirst();
    return numUpdatedRows > 0;
  }

  guarded(work: (trx: Database) => Promise<unknown>): Promise<void> {
    return this.db.transaction().execute(async (trx) => {
      if (!(await this.renew({}, trx))) throw new PullwrightError('lease_lost', 'Another worker has taken this index.');
      await work(trx);
    });
  }

  async release(changes: Changes): Promise<void> {
    await this.renew({ ...changes, holder: null, lease_until: 0 });
  }
}
