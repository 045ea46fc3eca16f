import type { Selectable } from 'kysely';
import type { Tracker } from '../../adapters/trackers/index.js';
import { hasCode, isTransient, messageOf, type Repository } from '../../contract/index.js';
import type { Inbox } from '../../domain/inbox/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { type Holds, maySuggestConnection } from '../../engine/holds/index.js';
import type { Topic } from '../../engine/scheduler/index.js';
import type { Database, Tables } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import { invalid } from './list.js';

export const CREATION_TOPIC = 'import-issues';

type Pending = Selectable<Tables['imported_issues']>;

export interface CreatorParts {
  db: Database;
  redactor: Redactor;
  repos: Repos;
  inbox: Inbox;
  holds: Holds;
}

export function trackerOf(repos: Repos, repository: Repository): Tracker {
  if (!repository.watched)
    throw invalid(`${repository.name} is no longer watched; add it again with \`pullwright repo add\`.`);
  const tracker = repos.tracker(repository);
  if (tracker) return tracker;
  throw invalid(
    `${repository.name} is a folder, which has no issues; import into a repository on GitHub, Gitea or GitLab.`,
  );
}

/** Creates a repository's approved issues, in the order of their list. */
export function creationTopic(parts: CreatorParts): Topic {
  const { db, holds } = parts;
  const first = (repository_id: string) =>
    db
      .selectFrom('imported_issues')
      .selectAll()
      .where((row) => row.and({ repository_id, issue_key: null, refused: 0 }))
      .orderBy('id')
      .limit(1)
      .executeTakeFirst();
  return {
    name: CREATION_TOPIC,
    run: (repositoryId, { isHeld }) =>
      holds.unlessHeld(repositoryId, async () => {
        for (let next = await first(repositoryId); next && (await isHeld()); next = await first(repositoryId)) {
          await createIssue(parts, next);
        }
        return null;
      }),
  };
}

/** The hidden marker finds an issue whose creation was not recorded, as after a crash or a lost answer. */
async function createIssue(parts: CreatorParts, pending: Pending): Promise<void> {
  const { db, repos } = parts;
  const { id, fingerprint, draft, approved_at } = pending;
  const repository = await repos.get(pending.repository_id);
  const outcome = await Promise.resolve()
    .then(() => trackerOf(repos, repository).ensureIssue(`import:${fingerprint}`, JSON.parse(draft), approved_at))
    .catch((error: unknown) => ({ error }));
  if ('error' in outcome) return recordFailure(parts, repository, pending, outcome.error);
  const created = { issue_key: outcome.key, url: outcome.url, error: null };
  await db.updateTable('imported_issues').set(created).where('id', '=', id).execute();
}

/** Throws what is to be tried again. */
async function recordFailure(parts: CreatorParts, repository: Repository, pending: Pending, cause: unknown) {
  const { db, inbox, redactor, holds } = parts;
  const error = redactor.redact(messageOf(cause));
  const unfinished = db.updateTable('imported_issues').where('issue_key', 'is', null).where('refused', '=', 0);
  if (isTransient(cause) || (maySuggestConnection(cause) && (await holds.examine(repository.id)) !== 'works')) {
    await unfinished.set({ error }).where('id', '=', pending.id).execute();
    throw cause;
  }
  // Only a rejection is about this one issue; with any other cause the rest would fail alike.
  const affected = hasCode(cause, 'forge_rejected') ? { id: pending.id } : { repository_id: repository.id };
  await unfinished
    .set({ error, refused: 1 })
    .where((row) => row.and(affected))
    .execute();
  await inbox.add(db, {
    key: `import:${repository.id}:${pending.approved_at}`,
    severity: 'error',
    title: `Import failed: ${repository.name}`,
    body: `${error} Importing the list again creates what is missing.`,
    repositoryId: repository.id,
  });
}
