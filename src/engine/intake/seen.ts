import type { Issue } from '../../adapters/forges/index.js';
import { FORGE_CLOCK_STEP_MS, type IssueKey } from '../../features/issues/index.js';
import type { Database } from '../../platform/database/index.js';

/** How far the forge's clock is taken to differ from ours at most, and its timeline to lag. */
export const CLOCK_SLACK_MS = 120_000;

type Seen = Pick<Issue, 'updatedAt' | 'open' | 'labels'>;

export function fingerprintOf({ updatedAt, open, labels }: Seen): string {
  return JSON.stringify([updatedAt, open, labels.toSorted()]);
}

/** By issue number, the fingerprints that need no further look. */
export async function settledFingerprints(db: Database, repositoryId: string): Promise<Map<number, string>> {
  const rows = await db
    .selectFrom('seen_issues')
    .select(['number', 'fingerprint'])
    .where((where) => where.and({ repository_id: repositoryId, settled: 1 }))
    .execute();
  return new Map(rows.map((row) => [row.number, row.fingerprint]));
}

/**
 * A label removed and applied again within one second leaves the fingerprint as it was. So a recent change is
 * settled only by a second look, begun when that second is surely over.
 */
export async function markSeen(db: Database, key: IssueKey, issue: Seen, look: { at: number; complete: boolean }) {
  const fingerprint = fingerprintOf(issue);
  const earlier = await db
    .selectFrom('seen_issues')
    .select('first_seen_at')
    .where((where) => where.and({ ...key, fingerprint }))
    .executeTakeFirst();
  const firstSeenAt = earlier?.first_seen_at ?? Date.now();
  const settled =
    look.at - issue.updatedAt > CLOCK_SLACK_MS || (look.complete && look.at - firstSeenAt > FORGE_CLOCK_STEP_MS);
  if (earlier && !settled) return;
  const seen = { fingerprint, first_seen_at: firstSeenAt, settled: Number(settled) };
  await db
    .insertInto('seen_issues')
    .values({ ...key, ...seen })
    .onConflict((conflict) => conflict.columns(['repository_id', 'number']).doUpdateSet(seen))
    .execute();
}

export async function forgetSeen(db: Database, key: IssueKey): Promise<void> {
  await db
    .deleteFrom('seen_issues')
    .where((where) => where.and(key))
    .execute();
}
