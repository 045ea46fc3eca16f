import type { Git } from '../../adapters/git/index.js';
import { hasCode, messageOf, PullwrightError, type Repository } from '../../contract/index.js';
import { periodically } from '../../platform/async/index.js';
import type { Logger } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { Inbox } from '../inbox/index.js';
import type { Repos } from '../repositories/index.js';
import { RULES_VERSION } from './document.js';
import { storedFiles } from './files.js';
import { type DueIndex, IndexLease, indexOf } from './queue.js';
import { dropFiles, type Pass, updateIndex } from './update.js';

const FIRST_RETRY_MS = 5000;
/** A forge that is down for a moment is no news. */
const FAILURES_BEFORE_NOTICE = 5;

export interface PassParts {
  db: Database;
  logger: Logger;
  redactor: Redactor;
  git: Git;
  repos: Repos;
  inbox: Inbox;
  leaseMs: number;
  scanIntervalMs: number;
}

/** Brings one index up to date, or drops it, unless another process is doing so. */
export async function runPass(parts: PassParts, due: DueIndex, signal: AbortSignal): Promise<void> {
  const { db, logger, leaseMs } = parts;
  const repository = await parts.repos.get(due.repository_id);
  const lease = new IndexLease(db, due.id, leaseMs);
  if (!(await lease.take(due))) return;
  const heartbeat = periodically(
    'Renewing an index lease',
    leaseMs / 4,
    logger,
    async () => void (await lease.renew()),
  );
  const pass = { db, lease, signal };
  try {
    if (due.rebuild) await lease.guarded((trx) => forgetVersions(trx, due.id));
    await (repository.watched ? refresh(parts, pass, repository) : drop(pass));
  } catch (error) {
    if (signal.aborted) await lease.release({});
    else if (!hasCode(error, 'lease_lost')) await recordFailure(parts, lease, repository, error);
  } finally {
    await heartbeat.stop();
  }
}

async function refresh(parts: PassParts, pass: Pass, repository: Repository): Promise<void> {
  const { db, lease } = pass;
  const mirror = parts.git.mirror(repository.id, parts.repos.forge(repository).remote);
  const branch = await mirror.defaultBranch();
  const commit = await mirror.fetchBranch(branch);
  if (!commit)
    throw new PullwrightError('unknown_branch', `The branch "${branch}" has just been deleted; push it again.`);

  const version = `${RULES_VERSION}:${commit}`;
  const index = await indexOf(db, repository.id);
  if (index?.version !== version) {
    const isFinished = index?.commit_id && index.version === `${RULES_VERSION}:${index.commit_id}`;
    const last = isFinished ? { commit: String(index.commit_id), skipped: index.skipped } : null;
    // Cut short, the pass leaves a mixture of two commits.
    await lease.renew({ version: null });
    const skipped = await updateIndex(pass, mirror, commit, last);
    await lease.renew({ version, commit_id: commit, skipped, indexed_at: Date.now() });
    parts.logger.info({ repository: repository.name, commit }, 'Indexed');
  }
  await lease.release({ branch, error: null, failures: 0, due_at: Date.now() + parts.scanIntervalMs });
}

/** Every file then counts as changed, and is still found until it has been read again. */
async function forgetVersions(trx: Database, indexId: number): Promise<void> {
  await trx.updateTable('search_files').set({ version: '' }).where('index_id', '=', indexId).execute();
  await trx.updateTable('search_indexes').set({ version: null, rebuild: 0 }).where('id', '=', indexId).execute();
}

async function drop(pass: Pass): Promise<void> {
  const { db, lease } = pass;
  await lease.renew({ version: null });
  await dropFiles(pass, await storedFiles(db, lease.indexId));
  await lease.guarded((trx) => trx.deleteFrom('search_indexes').where('id', '=', lease.indexId).execute());
}

async function recordFailure(parts: PassParts, lease: IndexLease, repository: Repository, cause: unknown) {
  const { db, inbox, logger, redactor, scanIntervalMs } = parts;
  const index = await indexOf(db, repository.id);
  const failures = (index?.failures ?? 0) + 1;
  const error = redactor.redact(messageOf(cause));
  const waitMs = Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), scanIntervalMs);
  logger.warn({ repository: repository.name, failures }, `Indexing failed: ${error}`);
  await lease.release({ error, failures, due_at: Date.now() + waitMs });
  if (failures !== FAILURES_BEFORE_NOTICE) return;
  await inbox.add(db, {
    key: `index:${repository.id}:${index?.indexed_at}`,
    severity: 'warning',
    title: `Indexing failed: ${repository.name}`,
    body: error,
    repositoryId: repository.id,
  });
}
