import { isTerminal, PullwrightError } from '../../contract/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import type { Queue } from '../queue/index.js';
import { isRemoved } from './removed-repository.js';
import { findRow, type TaskRow, toTask } from './row.js';
import { remainingBudget } from './spend.js';
import type { ReplacementCause, RetryOptions, Task } from './types.js';
import type { NewRow, TaskWriter } from './writer.js';

/** How many replacements one lineage may have, for each cause. */
export type ReplacementLimits = Record<ReplacementCause, number>;

const skipSentences = {
  disabled: 'replacements for this cause are switched off',
  cap_reached: 'it has had all the replacements allowed',
  budget_exhausted: 'earlier attempts used up the spend cap',
  not_replayable: 'this kind of task is not repeated automatically',
  issue_closed: 'the issue was closed',
  label_removed: 'the trigger label was removed',
  pr_closed: 'the pull request was closed',
  repository_removed: 'the repository was removed',
  user_cancelled: 'an operator stopped it',
};
export type SkipReason = keyof typeof skipSentences;

export async function retryTask(
  trx: Database,
  { writer, queue }: { writer: TaskWriter; queue: Queue },
  id: string,
  options: RetryOptions,
): Promise<TaskRow> {
  const row = await findRow(trx, id);
  if (!isTerminal(row.state)) {
    throw new PullwrightError(
      'conflict',
      `Task ${row.uid} is still ${row.state}; wait for it to end, or stop it first.`,
    );
  }
  if (row.replaced_by) {
    throw new PullwrightError(
      'conflict',
      `Task ${row.uid} was already continued by ${row.replaced_by}; retry that one.`,
    );
  }
  const task = toTask(row);
  const { routing } = options;
  const overrides = {
    ...task.overrides,
    allowSecret: options.allowSecret || undefined,
    allowFindings: options.allowFindings,
    maxCostUsd: options.maxCostUsd ?? task.overrides.maxCostUsd,
    agentCommand: routing && routing.agent !== task.agent ? undefined : task.overrides.agentCommand,
    capOnlyLowers: options.maxCostUsd ? undefined : task.overrides.capOnlyLowers,
  };
  const startsOver =
    options.startsOver ||
    ['done', 'needs_review', 'answered', 'no_changes'].some((outcome) => outcome === task.outcome);
  const next = await succeed(trx, { writer, queue }, row, {
    overrides: JSON.stringify(overrides),
    work_id: startsOver ? undefined : row.work_id,
    started_by: options.requestedBy,
    // Levels of effort are each model's own.
    ...(routing && { agent: routing.agent, model: routing.model, effort: null }),
  });
  const by = options.requestedBy ? ` by ${options.requestedBy}` : '';
  await writer.record(trx, row.uid, 'task.retried', { taskId: next.uid, message: `Retried${by} as ${next.uid}` });
  if (options.allowSecret || options.allowFindings) {
    await writer.record(trx, next.uid, 'secret.allowed', {
      by: options.requestedBy ?? null,
      message: `Allowed${by} to publish past the secret scanner's findings${options.allowSecret ? '' : ` ${options.allowFindings?.join(', ')}`}`,
    });
  }
  await writer.announce(trx, next);
  return next;
}

export class Replacements {
  constructor(
    private readonly db: Database,
    private readonly writer: TaskWriter,
    private readonly queue: Queue,
  ) {}

  /** Failed tasks whose replacement is not yet decided. */
  async pending(limit: number): Promise<Task[]> {
    const query = this.db
      .selectFrom('tasks')
      .selectAll()
      .where('pending_replacement', 'in', ['infra_lost', 'provider_error']);
    return (await query.limit(limit).execute()).map(toTask);
  }

  /** Settles a pending decision, at most once however many workers ask. `veto` is a reason found outside the database. */
  async decide(id: string, limits: ReplacementLimits, veto: SkipReason | null): Promise<void> {
    await inTransaction(this.db, async (trx) => {
      const row = await findRow(trx, id);
      const cause = toTask(row).pendingReplacement;
      if (!cause) return undefined;
      const reason = veto ?? (await obstacle(trx, row, cause, limits[cause]));
      return reason ? this.skip(trx, row, cause, reason) : this.dispatch(trx, row, cause);
    });
  }

  private async dispatch(trx: Database, row: TaskRow, cause: ReplacementCause): Promise<TaskRow> {
    const next = await succeed(trx, { writer: this.writer, queue: this.queue }, row, {
      lineage_root: row.lineage_root,
      replacement_cause: cause,
      budget_usd: remainingBudget(row),
      budget_source: row.budget_source,
    });
    await this.writer.record(trx, row.uid, 'replacement.dispatched', {
      cause,
      taskId: next.uid,
      attemptNumber: next.attempt_number,
      message: `Attempt ${next.attempt_number} takes over as ${next.uid}`,
    });
    await this.writer.announce(trx, await findRow(trx, row.uid));
    await this.writer.announce(trx, next);
    return next;
  }

  private async skip(trx: Database, row: TaskRow, cause: ReplacementCause, reason: SkipReason): Promise<undefined> {
    await trx.updateTable('tasks').set({ pending_replacement: null }).where('id', '=', row.id).execute();
    await this.queue.removeIfIdle(trx, row.uid);
    await this.writer.record(trx, row.uid, 'replacement.skipped', {
      cause,
      reason,
      message: `Not replaced: ${skipSentences[reason]}`,
    });
    if (reason === 'cap_reached' || reason === 'budget_exhausted') {
      await this.writer.record(trx, row.uid, 'replacement.exhausted', {
        cause,
        reason,
        message: 'No attempts are left',
      });
    }
    await this.writer.announce(trx, { ...row, pending_replacement: null });
    return undefined;
  }
}

async function obstacle(
  trx: Database,
  row: TaskRow,
  cause: ReplacementCause,
  limit: number,
): Promise<SkipReason | null> {
  if (row.reserved_for) return 'not_replayable';
  if (await isRemoved(trx, row.repository_id)) return 'repository_removed';
  if (limit === 0) return 'disabled';
  const earlier = await trx
    .selectFrom('tasks')
    .select('id')
    .where('lineage_root', '=', row.lineage_root)
    .where('replacement_cause', '=', cause)
    .execute();
  if (earlier.length >= limit) return 'cap_reached';
  return remainingBudget(row) === 0 ? 'budget_exhausted' : null;
}

/** Makes the next attempt at the same request, and links the two. */
async function succeed(
  trx: Database,
  { writer, queue }: { writer: TaskWriter; queue: Queue },
  row: TaskRow,
  changes: Partial<NewRow>,
): Promise<TaskRow> {
  // A task that awaits its replacement has kept its place, so that none behind it went first.
  const position = (await queue.removeIfIdle(trx, row.uid))?.position;
  const next = await writer.insert(
    trx,
    {
      item_id: row.item_id,
      item_kind: row.item_kind,
      issue_key: row.issue_key,
      correlation_id: row.correlation_id,
      job_type: row.job_type,
      repository_id: row.repository_id,
      repository: row.repository,
      title: row.title,
      input: row.input,
      overrides: row.overrides,
      agent: row.agent,
      model: row.model,
      effort: row.effort,
      base_branch: row.base_branch,
      issue_number: row.issue_number,
      target_pull_number: row.target_pull_number,
      trigger_label: row.trigger_label,
      requested_by: row.requested_by,
      approved_hosts: row.approved_hosts,
      outsider: row.outsider,
      serial_key: row.serial_key,
      work_id: row.work_id,
      attempt_number: row.attempt_number + 1,
      replaces: row.uid,
      ...changes,
    },
    { message: `Queued to continue ${row.uid}`, position },
  );
  await trx
    .updateTable('tasks')
    .set({ replaced_by: next.uid, pending_replacement: null })
    .where('id', '=', row.id)
    .execute();
  return next;
}
