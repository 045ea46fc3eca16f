import type { Issue, LabelEvent } from '../../adapters/forges/index.js';
import { type IssueKey, sameLabel } from '../../features/issues/index.js';
import type { Database, Tables } from '../../platform/database/index.js';

export type Verdict = Tables['label_applications']['verdict'];

/** One time that a trigger label was put on an issue. */
export interface Application {
  /** As it is configured, whatever its letter case on the forge. */
  trigger: string;
  event: LabelEvent;
}

/**
 * The applications that put the issue's present triggers there, oldest first. `complete` is false while the
 * timeline does not yet show one of them.
 */
export function currentApplications({ labels }: Pick<Issue, 'labels'>, events: LabelEvent[], triggers: string[]) {
  const present = triggers.filter((trigger) => labels.some((label) => sameLabel(label, trigger)));
  const applications = present.flatMap((trigger): Application[] => {
    const event = events.findLast(({ label }) => sameLabel(label, trigger));
    return event?.added ? [{ trigger, event }] : [];
  });
  applications.sort((one, other) => events.indexOf(one.event) - events.indexOf(other.event));
  return { applications, complete: applications.length === present.length };
}

export async function verdictOn(db: Database, key: IssueKey, { event }: Application): Promise<Verdict | undefined> {
  const row = await db
    .selectFrom('label_applications')
    .select('verdict')
    .where((where) => where.and({ ...key, event_id: event.id }))
    .executeTakeFirst();
  return row?.verdict;
}

/** False when someone else has already decided: this is what makes one application start only once. */
export async function recordVerdict(db: Database, key: IssueKey, { event }: Application, verdict: Verdict) {
  const replaces = verdict === 'wanted' ? 'held' : 'wanted';
  const recorded = await db
    .insertInto('label_applications')
    .values({ ...key, event_id: event.id, applied_at: event.at, verdict })
    .onConflict((conflict) =>
      conflict
        .columns(['repository_id', 'number', 'event_id'])
        .doUpdateSet({ verdict })
        .where('label_applications.verdict', '=', replaces),
    )
    .returning('verdict')
    .executeTakeFirst();
  return recorded !== undefined;
}

/** Whether a process with a fresher view of the issue has already started a later application. */
export async function laterOneStarted(db: Database, key: IssueKey, { event }: Application): Promise<boolean> {
  const later = await db
    .selectFrom('label_applications')
    .select('event_id')
    .where((where) => where.and({ ...key, verdict: 'started' }))
    .where('applied_at', '>', event.at)
    .executeTakeFirst();
  return later !== undefined;
}
