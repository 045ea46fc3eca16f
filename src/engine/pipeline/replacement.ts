import { type CancelReason, isTransient } from '../../contract/index.js';
import type { SkipReason, Task } from '../tasks/index.js';
import { jobContext } from './execution.js';
import { jobTypeNamed } from './job.js';
import type { PipelineParts } from './parts.js';

const withdrawals: Record<CancelReason, SkipReason> = {
  cancelled_issue_closed: 'issue_closed',
  cancelled_label_removed: 'label_removed',
  cancelled_unassigned: 'user_cancelled',
  cancelled_pr_closed: 'pr_closed',
  cancelled_by_user: 'user_cancelled',
};

/** Settles whether a failed task is replaced. */
export async function decideReplacement(parts: PipelineParts, task: Task): Promise<void> {
  const settings = await parts.settings.read();
  const limits = {
    infra_lost: settings.infra_lost_replacement ? 1 : 0,
    provider_error: settings.max_provider_replacements,
  };
  await parts.replacements.decide(task.id, limits, await veto(parts, task));
}

async function veto(parts: PipelineParts, task: Task): Promise<SkipReason | null> {
  const job = jobTypeNamed(parts.jobTypes, task.jobType);
  if (job.recovery !== 'replace') return 'not_replayable';
  try {
    const context = await jobContext(parts, { task }, (type, data) => parts.tasks.record(task.id, type, data));
    const withdrawal = await job.withdrawal?.(context);
    return withdrawal ? withdrawals[withdrawal] : null;
  } catch (error) {
    // The replacement reads the forge again before it starts, so not knowing is no reason to hold it back.
    parts.logger[isTransient(error) ? 'info' : 'warn'](
      { err: error, taskId: task.id },
      'Could not ask whether the work is still wanted',
    );
    return null;
  }
}
