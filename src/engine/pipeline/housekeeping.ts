import { removeUpgradeCopy } from '../../platform/database/index.js';
import { removeUnnamedBlobs } from '../../platform/secrets/index.js';
import type { Logs } from '../logs/index.js';
import { pruneObservations } from '../proof/index.js';
import { type TaskLease, workUntouchedSince } from '../tasks/index.js';
import { jobContext } from './execution.js';
import type { PipelineParts } from './parts.js';
import { rescueFiles, whileHolding } from './rescue.js';
import { pruneHistory } from './retention.js';
import { forgetWork } from './work.js';

const DAY_MS = 86_400_000;
const UPGRADE_COPY_LIFE_MS = 30 * DAY_MS;

/** Removes what ended tasks and dead workers left on this machine, and what has outlived its retention. */
export async function keepHouse(parts: PipelineParts, stores: Pick<Logs, 'removeOlderThan'>[] = []): Promise<void> {
  const { db, git, runs, logs, settings } = parts;
  await runs.sweep();
  await pruneObservations(db);
  const { log_retention_days, history_retention_days } = await settings.read();
  const cutoff = Date.now() - log_retention_days * DAY_MS;
  for (const store of [logs, parts.artifacts, ...stores]) await store.removeOlderThan(cutoff);
  await removeUnnamedBlobs(db);
  removeUpgradeCopy(parts.dataDir, Date.now() - UPGRADE_COPY_LIFE_MS);
  await pruneHistory(db, Date.now() - history_retention_days * DAY_MS);
  const expired = await workUntouchedSince(db, cutoff);
  for (const workId of expired) await withEndedWork(parts, workId, (lease) => expire(parts, lease));
  for (const { taskId: workId } of await git.held()) {
    await withEndedWork(parts, workId, (lease) => rescueFiles(parts, lease));
  }
  await git.tidy();
}

async function withEndedWork(
  parts: PipelineParts,
  workId: string,
  tidy: (lease: TaskLease) => Promise<void>,
): Promise<void> {
  const lease = await parts.leases.seizeEnded(workId);
  if (!lease) return;
  await whileHolding(parts, lease, () => tidy(lease));
  await lease.release();
}

async function expire(parts: PipelineParts, lease: TaskLease): Promise<void> {
  const { mirror, record } = await jobContext(parts, lease, (type, data) => lease.record(type, data));
  await lease.guarded((trx) => forgetWork(parts, trx, lease, null));
  await mirror.unpin(lease.workId);
  await record('work.expired', { message: 'The saved work outlived log_retention_days, so a retry starts afresh' });
}
