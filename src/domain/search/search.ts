import type { Selectable } from 'kysely';
import type { RepositoryIndex } from '../../contract/index.js';
import type { Claims } from '../../engine/tasks/index.js';
import { type Periodic, periodically } from '../../platform/async/index.js';
import type { Environment } from '../../platform/config/index.js';
import type { Tables } from '../../platform/database/index.js';
import { countFiles } from './files.js';
import { type PassParts, runPass } from './pass.js';
import { dueIndexes, enrolRepositories, indexOf, requestIndexing } from './queue.js';
import { rankFiles } from './rank.js';
import type { Search } from './types.js';
import { searchVariables } from './variables.js';

const QUEUE_POLL_MS = 1000;

type SearchParts = Omit<PassParts, 'leaseMs' | 'scanIntervalMs'> & { environment: Environment; claims: Claims };

export function createSearch(given: SearchParts): Search {
  const { db, logger } = given;
  const config = given.environment.read(searchVariables);
  const parts = { ...given, leaseMs: given.claims.claimant.leaseMs, scanIntervalMs: config.INDEXING_SCAN_INTERVAL_MS };
  const stopping = new AbortController();
  let worker: Periodic | undefined;

  async function work(): Promise<void> {
    await enrolRepositories(db);
    for (const due of await dueIndexes(db)) if (!stopping.signal.aborted) await runPass(parts, due, stopping.signal);
  }

  return {
    analysis: {
      enabled: config.CONTEXT_ANALYSIS,
      minFiles: config.CONTEXT_ANALYSIS_MIN_FILES,
      timeoutMs: config.CONTEXT_ANALYSIS_TIMEOUT_MS,
    },
    async status({ id, name }) {
      const index = await indexOf(db, id);
      return {
        repository: name,
        repositoryId: id,
        status: index ? statusOf(index) : 'not_indexed',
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
    async request(repositoryId, { full = false } = {}) {
      await requestIndexing(db, repositoryId, full);
      worker?.trigger();
    },
    work,
    start() {
      worker = periodically('Indexing', QUEUE_POLL_MS, logger, work);
    },
    async stop() {
      stopping.abort();
      await worker?.stop();
    },
  };
}

function statusOf(index: Selectable<Tables['search_indexes']>): RepositoryIndex['status'] {
  if (index.lease_until > Date.now()) return 'indexing';
  // With no time set, its last pass was cut short.
  if (index.requested || index.due_at === 0) return 'queued';
  return index.error === null ? 'indexed' : 'failed';
}
