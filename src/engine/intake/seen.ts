import type { Issue } from '../../adapters/trackers/index.js';
import type { Database } from '../../platform/database/index.js';
import { parseSubject } from '../outbox/index.js';
import type { SubjectKey } from './events.js';
import { FORGE_CLOCK_STEP_MS } from './labels.js';

/** How far the forge's clock is taken to differ from ours at most, and its timeline to lag. */
export const CLOCK_SLACK_MS = 120_000;

type Seen = Pick<Issue, 'updatedAt' | 'open' | 'labels'>;

export function fingerprintOf({ updatedAt, open, labels }: Seen): string {
  return JSON.stringify([updatedAt, open, labels.toSorted()]);
}

/** By subject, the fingerprints that need not be compared again. */
export async function settledFingerprints(db: Database, repositoryId: string): Promise<Map<string, string>> {
  const rows = await db
    .selectFrom('seen_issues')
    .select(['subject', 'fingerprint'])
    .where((where) => where.and({ repository_id: repositoryId, settled: 1 }))
    .execute();
  return new Map(rows.map((row) => [row.subject, row.fingerprint]));
}

/**
 * A label removed and applied again within one second leaves the fingerprint as it was. So a recent change is
 * settled only by a second look, begun when that second is surely over.
 */
export async function markSeen(
  db: Database,
  key: SubjectKey,
  issue: Seen,
  reading: { at: number; complete: boolean; mustReturn?: boolean },
) {
  const fingerprint = fingerprintOf(issue);
  const earlier = await db
    .selectFrom('seen_issues')
    .select('first_seen_at')
    .where((where) => where.and({ ...key, fingerprint }))
    .executeTakeFirst();
  const firstSeenAt = earlier?.first_seen_at ?? Date.now();
  const settled =
    !reading.mustReturn &&
    (reading.at - issue.updatedAt > CLOCK_SLACK_MS ||
      (reading.complete && reading.at - firstSeenAt > FORGE_CLOCK_STEP_MS));
  if (earlier && !settled) return;
  const seen = { fingerprint, first_seen_at: firstSeenAt, settled: Number(settled) };
  await db
    .insertInto('seen_issues')
    .values({ ...key, ...seen })
    .onConflict((conflict) => conflict.columns(['repository_id', 'subject']).doUpdateSet(seen))
    .execute();
}

/** The keys of the issues that must be compared again, whether or not they change. */
export async function unsettledIssues(db: Database, repositoryId: string): Promise<string[]> {
  const rows = await db
    .selectFrom('seen_issues')
    .select('subject')
    .where((where) => where.and({ repository_id: repositoryId, settled: 0 }))
    .execute();
  return rows
    .map(({ subject }) => parseSubject(subject))
    .flatMap((subject) => ('issueKey' in subject ? subject.issueKey : []));
}

export async function forgetSeen(db: Database, key: SubjectKey): Promise<void> {
  await db
    .deleteFrom('seen_issues')
    .where((where) => where.and(key))
    .execute();
}
