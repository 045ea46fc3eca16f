import { randomUUID } from 'node:crypto';
import type { Selectable } from 'kysely';
import type { Tracker } from '../../adapters/forges/index.js';
import { hasCode, isTransient, messageOf, type Repository } from '../../contract/index.js';
import type { Inbox } from '../../domain/inbox/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { periodically } from '../../platform/async/index.js';
import type { Logger } from '../../platform/config/index.js';
import { type Database, holdLease, releaseLease, type Tables } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import { invalid } from './list.js';

const LONGEST_BACKOFF_MS = 5 * 60_000;

type Owed = Selectable<Tables['imported_issues']>;

export interface CreatorParts {
  db: Database;
  logger: Logger;
  redactor: Redactor;
  repos: Repos;
  inbox: Inbox;
}

export function trackerOf(repos: Repos, repository: Repository): Tracker {
  if (!repository.watched)
    throw invalid(`${repository.name} is no longer watched; add it again with \`pullwright repo add\`.`);
  const { tracker } = repos.forge(repository);
  if (tracker) return tracker;
  throw invalid(`${repository.name} is a folder, which has no issues; import into a repository on GitHub or Gitea.`);
}

const owedIssues = (db: Database) =>
  db.selectFrom('imported_issues').where('number', 'is', null).where('refused', '=', 0);

/** Creates approved issues in the order of their list. One process at a time works on a repository. */
export async function createOwedIssues(parts: CreatorParts, leaseMs: number, signal: AbortSignal): Promise<void> {
  const { db, logger } = parts;
  for (const { repository_id } of await owedIssues(db).select('repository_id').distinct().execute()) {
    const [name, holder] = [`import:${repository_id}`, randomUUID()];
    const hold = () => holdLease(db, name, holder, leaseMs);
    const next = async () => {
      const first = owedIssues(db).selectAll().where('repository_id', '=', repository_id).orderBy('id').limit(1);
      const owed = await first.executeTakeFirst();
      return owed && owed.due_at <= Date.now() && !signal.aborted && (await hold()) ? owed : null;
    };
    let owed = await next();
    if (!owed) continue;
    const heartbeat = periodically('Renewing an import lease', leaseMs / 4, logger, async () => void (await hold()));
    try {
      for (; owed; owed = await next()) await createIssue(parts, owed);
    } finally {
      await heartbeat.stop();
      await releaseLease(db, name, holder);
    }
  }
}

/** The hidden marker finds an issue whose creation was not recorded, as after a crash or a lost answer. */
async function createIssue(parts: CreatorParts, owed: Owed): Promise<void> {
  const { db, repos } = parts;
  const repository = await repos.get(owed.repository_id);
  const outcome = await Promise.resolve()
    .then(() =>
      trackerOf(repos, repository).ensureIssue(`import:${owed.fingerprint}`, JSON.parse(owed.draft), owed.approved_at),
    )
    .catch((error: unknown) => ({ error }));
  if ('error' in outcome) return recordFailure(parts, repository, owed, outcome.error);
  const { number, url } = outcome;
  await db.updateTable('imported_issues').set({ number, url, error: null }).where('id', '=', owed.id).execute();
}

async function recordFailure(
  { db, inbox, redactor }: CreatorParts,
  repository: Repository,
  owed: Owed,
  cause: unknown,
) {
  const error = redactor.redact(messageOf(cause));
  const unfinished = db.updateTable('imported_issues').where('number', 'is', null).where('refused', '=', 0);
  if (isTransient(cause)) {
    const waitMs = Math.max(cause.retryAfterMs ?? 0, Math.min(1000 * 2 ** owed.failures, LONGEST_BACKOFF_MS));
    const retry = { error, failures: owed.failures + 1, due_at: Date.now() + Math.ceil(waitMs) };
    await unfinished.set(retry).where('id', '=', owed.id).execute();
    return;
  }
  // Only a rejection is about this one issue; with any other cause the rest would fail alike.
  const affected = hasCode(cause, 'forge_rejected') ? { id: owed.id } : { repository_id: repository.id };
  await unfinished
    .set({ error, refused: 1 })
    .where((row) => row.and(affected))
    .execute();
  await inbox.add(db, {
    key: `import:${repository.id}:${owed.approved_at}`,
    severity: 'error',
    title: `Import failed: ${repository.name}`,
    body: `${error} Importing the list again creates what is missing.`,
    repositoryId: repository.id,
  });
}
