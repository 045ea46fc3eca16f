import { periodically } from '../../platform/async/index.js';
import { readProgress, type TaskLease } from '../tasks/index.js';
import { jobContext } from './execution.js';
import type { PipelineParts } from './parts.js';
import type { Progress } from './progress.js';
import { Work } from './work.js';

/** Saves what a dead worker left in a workspace on this machine, and frees the workspace. */
export async function rescueFiles(parts: PipelineParts, lease: TaskLease): Promise<void> {
  const { repository, forge } = await jobContext(parts, lease, (type, data) => lease.record(type, data));
  const workspace = await parts.git.reopen(repository.id, forge.remote, lease.workId);
  if (!workspace) return;
  const progress = await readProgress<Progress>(parts.db, lease.workId);
  if (progress?.unsavedOn === parts.machineId) await new Work(parts, lease, workspace, progress).close();
  else await workspace.release();
}

/** Keeps a seized lease alive during slow tidying. A failure is only logged: the files then stay where they are. */
export async function whileHolding(parts: PipelineParts, lease: TaskLease, work: () => Promise<void>): Promise<void> {
  const { leases, logger } = parts;
  const renewing = periodically('Renewing a lease', leases.claimant.leaseMs / 4, logger, () => leases.renew([lease]));
  try {
    await work();
  } catch (error) {
    logger.error({ err: error, taskId: lease.task.id }, "The task's files stay in their workspace");
  } finally {
    await renewing.stop();
  }
}
