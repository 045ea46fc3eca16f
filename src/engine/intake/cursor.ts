import type { Repository } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import { FORGE_CLOCK_STEP_MS } from './labels.js';
import { CLOCK_SLACK_MS } from './seen.js';

const rowOf = (db: Database, repositoryId: string) =>
  db.selectFrom('intake_cursors').selectAll().where('repository_id', '=', repositoryId).executeTakeFirst();

/** A mention or an assignment from before this time was not meant for us. */
export async function listensSince(db: Database, { id, addedAt }: Repository): Promise<number> {
  return Math.max(Date.parse(addedAt), (await rowOf(db, id))?.listens_since ?? 0) - CLOCK_SLACK_MS;
}

/** For a change of tracker: what was said there until now was not meant for us. */
export async function listenFromNow(db: Database, repositoryId: string): Promise<void> {
  const cursor = { listens_since: Date.now(), changed_through: 0 };
  await db
    .insertInto('intake_cursors')
    .values({ repository_id: repositoryId, ...cursor })
    .onConflict((conflict) => conflict.column('repository_id').doUpdateSet(cursor))
    .execute();
}

/** From when a poll must ask for changed issues. It moves only with a change, so an idle poll repeats its request. */
export async function changedSince(db: Database, repository: Repository): Promise<number> {
  const through = (await rowOf(db, repository.id))?.changed_through ?? 0;
  return Math.max(await listensSince(db, repository), through - CLOCK_SLACK_MS);
}

export async function markChangedThrough(db: Database, repositoryId: string, time: number): Promise<void> {
  // A change may be listed late, so the overlap stays until it is that old. Otherwise a burst would be listed for ever.
  const changed_through = time && Math.min(time + CLOCK_SLACK_MS + FORGE_CLOCK_STEP_MS, Date.now());
  if (changed_through <= ((await rowOf(db, repositoryId))?.changed_through ?? 0)) return;
  await db
    .insertInto('intake_cursors')
    .values({ repository_id: repositoryId, listens_since: 0, changed_through })
    .onConflict((conflict) => conflict.column('repository_id').doUpdateSet({ changed_through }))
    .execute();
}
