import { type ValuesOf, variable } from '../../platform/config/index.js';
import type { Topic } from '../scheduler/index.js';
import type { TaskLease } from '../tasks/index.js';
import { jobTypeNamed } from './job.js';
import type { PipelineParts } from './parts.js';
import { decideReplacement } from './replacement.js';
import { rescueFiles, whileHolding } from './rescue.js';

export const reconcilerVariables = {
  TASK_STATE_RECONCILIATION_INTERVAL_MS: variable.milliseconds(
    'How often tasks that lost their worker are looked for.',
    60_000,
  ),
  TASK_STATE_RECONCILIATION_ORPHAN_GRACE_MS: variable.milliseconds(
    "How long a worker's lease lasts, and how long a task must then be seen without one before it is taken over.",
    60_000,
  ),
  TASK_STATE_RECONCILIATION_BATCH_SIZE: variable.integer('The most tasks that one pass looks at.', 100, 1, 1000),
  TASK_STATE_RECONCILIATION_TIME_BUDGET_MS: variable.milliseconds('A pass starts nothing new after this long.', 30_000),
};
export type ReconcilerOptions = ValuesOf<typeof reconcilerVariables>;

/** Takes over orphans, settles replacement decisions that are still pending, and mends the dispatcher's jobs. */
export function recoveryTopic(parts: PipelineParts, options: ReconcilerOptions): Topic {
  const intervalMs = options.TASK_STATE_RECONCILIATION_INTERVAL_MS;
  return {
    name: 'recovery',
    backoff: { firstMs: intervalMs, maxMs: intervalMs },
    recurringKeys: async () => [''],
    async run() {
      await recover(parts, options);
      return Date.now() + intervalMs;
    },
  };
}

async function recover(parts: PipelineParts, options: ReconcilerOptions): Promise<void> {
  const { leases, queue, replacements, logger } = parts;
  const graceMs = options.TASK_STATE_RECONCILIATION_ORPHAN_GRACE_MS;
  const batchSize = options.TASK_STATE_RECONCILIATION_BATCH_SIZE;
  const deadline = Date.now() + options.TASK_STATE_RECONCILIATION_TIME_BUDGET_MS;
  for (const taskId of await leases.sightOrphans(graceMs, batchSize)) {
    const lease = await leases.seizeOrphan(taskId);
    if (lease) {
      await settleOrphan(parts, lease).catch((err) => logger.error({ err, taskId }, 'The orphan is not settled yet'));
    }
    if (Date.now() > deadline) break;
  }
  for (const task of await replacements.pending(batchSize)) {
    await decideReplacement(parts, task);
    if (Date.now() > deadline) break;
  }
  await queue.repair();
}

async function settleOrphan(parts: PipelineParts, lease: TaskLease): Promise<void> {
  const { id: taskId, correlationId, state, jobType } = lease.task;
  parts.logger.warn({ taskId, correlationId, state }, 'The task lost its worker');
  await whileHolding(parts, lease, async () => {
    await parts.runs.sweep();
    await rescueFiles(parts, lease);
  });
  const neverStarted = (state === 'queued' || state === 'waiting') && !lease.reserved;
  if (neverStarted) return lease.release();
  if (jobTypeNamed(parts.jobTypes, jobType).recovery === 'resume') {
    return lease.park({
      state: 'queued',
      reason: 'restart',
      until: 0,
      message: 'Its worker was lost; this resumes from the saved work',
    });
  }
  const error =
    'Task was orphaned after worker restart or loss; `pullwright task retry` continues from any saved work.';
  await lease.end({ state: 'failed', error, message: error, replacement: 'infra_lost' });
}
