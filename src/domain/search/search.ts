import type { Selectable } from 'kysely';
import type { RepositoryIndex } from '../../contract/index.js';
import type { Environment } from '../../platform/config/index.js';
import type { Tables } from '../../platform/database/index.js';
import { countFiles, storedFiles } from './files.js';
import { indexOf, upsertIndex } from './index-writer.js';
import { type PassParts, runPass } from './pass.js';
import { rankFiles } from './rank.js';
import { MAX_FILE, searchableText } from './selection.js';
import type { Search } from './types.js';
import { searchVariables } from './variables.js';

interface SearchParts extends PassParts {
  environment: Environment;
  /** Whatever runs `runPass` for each repository. */
  passes: {
    request(repositoryId: string): Promise<void>;
    stateOf(repositoryId: string): Promise<'running' | 'due' | 'later' | null>;
  };
}

export function createSearch(parts: SearchParts): Search {
  const { db, passes } = parts;
  const config = parts.environment.read(searchVariables);

  return {
    scanIntervalMs: config.INDEXING_SCAN_INTERVAL_MS,
    runPass: (repositoryId, signal) => runPass(parts, repositoryId, signal),
    analysis: {
      enabled: config.CONTEXT_ANALYSIS,
      minFiles: config.CONTEXT_ANALYSIS_MIN_FILES,
      timeoutMs: config.CONTEXT_ANALYSIS_TIMEOUT_MS,
    },
    async status({ id, name }) {
      // In this order: a pass stores its result before it ends.
      const pass = await passes.stateOf(id);
      const index = await indexOf(db, id);
      return {
        repository: name,
        repositoryId: id,
        status: statusOf(pass, index),
        branch: index?.branch ?? null,
        commit: index?.commit_id ?? null,
        files: index ? await countFiles(db, index.id) : 0,
        skipped: index?.skipped ?? 0,
        indexedAt: index?.indexed_at ? new Date(index.indexed_at).toISOString() : null,
        error: index?.error ?? null,
      };
    },
    async rank(repositoryId, query, limit) {
      const index = await indexOf(db, repositoryId);
      return index ? rankFiles(db, index.id, query, limit) : [];
    },
    async readFile(repository, path) {
      const index = await indexOf(db, repository.id);
      if (!index?.commit_id || (await storedFiles(db, index.id, [path])).length === 0) return null;
      const mirror = parts.git.mirror(repository.id, parts.repos.forge(repository).remote);
      await mirror.fetchCommits([index.commit_id]);
      const content = await mirror.readFile(index.commit_id, path, MAX_FILE);
      return content && searchableText(content);
    },

    async request(repositoryId, { full = false } = {}) {
      if (full) await upsertIndex(db, repositoryId, { rebuild: 1 });
      await passes.request(repositoryId);
    },
  };
}

function statusOf(pass: string | null, index?: Selectable<Tables['search_indexes']>): RepositoryIndex['status'] {
  if (pass === 'running') return 'indexing';
  if (pass === 'due') return 'queued';
  if (index?.error) return 'failed';
  return index?.commit_id ? 'indexed' : 'not_indexed';
}
