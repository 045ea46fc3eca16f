import type { Application } from '../../engine/intake/index.js';
import type { Database, Tables } from '../../platform/database/index.js';

/** The columns that name an issue. */
export interface IssueRef {
  repository_id: string;
  issue_key: string;
}

export type Verdict = Tables['label_applications']['verdict'];

export async function verdictOn(db: Database, key: IssueRef, { event }: Application): Promise<Verdict | undefined> {
  const row = await db
    .selectFrom('label_applications')
    .select('verdict')
    .where((where) => where.and({ ...key, event_id: event.id }))
    .executeTakeFirst();
  return row?.verdict;
}

/** False when someone else has already decided: this is what makes one application start only once. */
export async function recordVerdict(db: Database, key: IssueRef, { event }: Application, verdict: Verdict) {
  const replaces = verdict === 'wanted' ? 'held' : 'wanted';
  const recorded = await db
    .insertInto('label_applications')
    .values({ ...key, event_id: event.id, applied_at: event.at, verdict })
    .onConflict((conflict) =>
      conflict
        .columns(['repository_id', 'issue_key', 'event_id'])
        .doUpdateSet({ verdict })
        .where('label_applications.verdict', '=', replaces),
    )
    .returning('verdict')
    .executeTakeFirst();
  return recorded !== undefined;
}

/** Whether a process with a fresher view of the issue has already started a later application. */
export async function laterOneStarted(db: Database, key: IssueRef, { event }: Application): Promise<boolean> {
  const later = await db
    .selectFrom('label_applications')
    .select('event_id')
    .where((where) => where.and({ ...key, verdict: 'started' }))
    .where('applied_at', '>', event.at)
    .executeTakeFirst();
  return later !== undefined;
}
