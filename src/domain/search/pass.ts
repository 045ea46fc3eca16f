import type { Git } from '../../adapters/git/index.js';
import { hasCode, messageOf, PullwrightError, type Repository } from '../../contract/index.js';
import type { Logger } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { Repos } from '../repositories/index.js';
import { RULES_VERSION } from './document.js';
import { storedFiles } from './files.js';
import { IndexWriter, indexOf } from './index-writer.js';
import { dropFiles, type Pass, updateIndex } from './update.js';

export interface PassParts {
  db: Database;
  logger: Logger;
  redactor: Redactor;
  git: Git;
  repos: Repos;
}

/** Brings one index up to date, or drops it and gives false. */
export async function runPass(parts: PassParts, repositoryId: string, signal: AbortSignal): Promise<boolean> {
  const { db, git, redactor } = parts;
  const repository = await parts.repos.get(repositoryId);
  const { index, writer } = await IndexWriter.begin(db, repositoryId);
  const pass = { db, writer, signal };
  try {
    if (index.rebuild) await writer.guarded((trx) => forgetVersions(trx, index.id));
    await (repository.watched ? refresh(parts, pass, repository) : drop(pass));
    return repository.watched;
  } catch (error) {
    if (!signal.aborted && !hasCode(error, 'lease_lost'))
      await writer.update({ error: redactor.redact(messageOf(error)) });
    if (hasCode(error, 'git_failed')) await git.repair(repositoryId);
    throw error;
  }
}

async function refresh(parts: PassParts, pass: Pass, repository: Repository): Promise<void> {
  const { db, writer } = pass;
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
    await writer.update({ version: null });
    const skipped = await updateIndex(pass, mirror, commit, last);
    await writer.update({ version, commit_id: commit, skipped, indexed_at: Date.now() });
    parts.logger.info({ repository: repository.name, commit }, 'Indexed');
  }
  await writer.update({ branch, error: null });
}

/** Every file then counts as changed, and is still found until it has been read again. */
async function forgetVersions(trx: Database, indexId: number): Promise<void> {
  await trx.updateTable('search_files').set({ version: '' }).where('index_id', '=', indexId).execute();
  await trx.updateTable('search_indexes').set({ version: null, rebuild: 0 }).where('id', '=', indexId).execute();
}

async function drop(pass: Pass): Promise<void> {
  const { db, writer } = pass;
  await writer.update({ version: null });
  await dropFiles(pass, await storedFiles(db, writer.indexId));
  await writer.guarded((trx) => trx.deleteFrom('search_indexes').where('id', '=', writer.indexId).execute());
}
