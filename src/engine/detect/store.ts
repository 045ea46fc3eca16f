import { type Trial, trialSchema } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';

const DAY_MS = 86_400_000;
/** Older trials of a repository are those of sources that have since changed, or of other base branches. */
const MAX_UNUSED_MS = 90 * DAY_MS;

export interface TrialRecord {
  /** A digest of all that decides the result. */
  key: string;
  repositoryId: string;
  taskId: string;
  /** Null when it holds until its sources change. */
  expiresAt: number | null;
}

const parsed = (row: { trial: string } | undefined) =>
  (row && trialSchema.safeParse(JSON.parse(row.trial)).data) ?? null;
const newestFirst = (db: Database) => db.selectFrom('check_trials').select('trial').orderBy('created_at', 'desc');

export async function findTrial(db: Database, key: string): Promise<Trial | null> {
  const row = await newestFirst(db)
    .where('key', '=', key)
    .where((where) => where.or([where('expires_at', 'is', null), where('expires_at', '>', Date.now())]))
    .executeTakeFirst();
  return parsed(row);
}

export async function latestTrial(db: Database, repositoryId: string, digest: string): Promise<Trial | null> {
  return parsed(
    await newestFirst(db).where('repository_id', '=', repositoryId).where('digest', '=', digest).executeTakeFirst(),
  );
}

/** Oldest first. */
export async function trialsOfTask(db: Database, taskId: string): Promise<Trial[]> {
  const rows = await newestFirst(db).where('task_id', '=', taskId).execute();
  return rows.flatMap((row) => parsed(row) ?? []).reverse();
}

export async function keepTrial(db: Database, { key, repositoryId, taskId, expiresAt }: TrialRecord, trial: Trial) {
  const row = {
    repository_id: repositoryId,
    task_id: taskId,
    digest: trial.proposal.digest,
    trial: JSON.stringify(trial),
    created_at: Date.now(),
    expires_at: expiresAt,
  };
  await db
    .deleteFrom('check_trials')
    .where('repository_id', '=', repositoryId)
    .where('created_at', '<', Date.now() - MAX_UNUSED_MS)
    .execute();
  await db
    .insertInto('check_trials')
    .values({ key, ...row })
    .onConflict((conflict) => conflict.column('key').doUpdateSet(row))
    .execute();
}

export async function isAccepted(db: Database, repositoryId: string, digest: string): Promise<boolean> {
  const row = await db
    .selectFrom('accepted_checks')
    .select('digest')
    .where('repository_id', '=', repositoryId)
    .executeTakeFirst();
  return row?.digest === digest;
}

/** A repository has one accepted proposal at a time. Null withdraws it. */
export async function setAccepted(db: Database, repositoryId: string, digest: string | null): Promise<void> {
  if (digest === null) {
    await db.deleteFrom('accepted_checks').where('repository_id', '=', repositoryId).execute();
    return;
  }
  await db
    .insertInto('accepted_checks')
    .values({ repository_id: repositoryId, digest })
    .onConflict((conflict) => conflict.column('repository_id').doUpdateSet({ digest }))
    .execute();
}
