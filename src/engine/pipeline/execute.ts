import pRetry from 'p-retry';
import { hasCode, isTransient, messageOf, PullwrightError } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { LogWriter } from '../logs/index.js';
import { cancellationSentence, isRemoved, readProgress, repositoryRemoved, type TaskLease } from '../tasks/index.js';
import { admitAgent, diskWait, waitForRoom } from './admission.js';
import {
  type Attempt,
  type Exit,
  failure,
  jobContext,
  STOPPED,
  type Step,
  stoppedShort,
  type Turn,
  waitFor,
} from './attempt.js';
import { Baseline } from './baseline.js';
import { inferChecks } from './inferred.js';
import { Leftovers } from './leftovers.js';
import { describeOrigin } from './origin.js';
import { jobTypeNamed, type PipelineParts } from './parts.js';
import { arrange, prepare } from './prepare.js';
import { type Progress, pastFindings } from './progress.js';
import { prove } from './prove.js';
import { publish } from './publish.js';
import { followRewrittenBase } from './rebuild.js';
import { refreshStaleIndex } from './relevant-files.js';
import { decideReplacement } from './replacement.js';
import { runAgent } from './run-agent.js';
import { Staging } from './staging.js';
import type { JobType } from './types.js';
import { forgetWork } from './work.js';

const steps: Record<Progress['step'], Step> = { arrange, run: runAgent, prove, publish };

const LONGEST_BACKOFF_MS = 5 * 60_000;
/** About a day of a forge being down; someone at a terminal waits only a few seconds. */
const MOST_SETBACKS = { service: 300, terminal: 2 };

/** Takes one claimed task as far as it can go now, and gives up the lease. Rejects only if that fails. */
export async function execute(parts: PipelineParts, lease: TaskLease, signal: AbortSignal): Promise<void> {
  const held: { attempt?: Attempt; log?: LogWriter } = {};
  let redactor: Redactor | undefined;
  let exit: Exit;
  try {
    const secrets = await parts.currentSecrets();
    redactor = secrets;
    const context = await jobContext(parts, lease, (type, data) => lease.record(type, secrets.redactDeep(data)));
    exit = await takeTurn({ parts, lease, signal, redactor, context }, held);
  } catch (error) {
    // The workspace is now the new holder's, so it is left as it is.
    if (hasCode(error, 'lease_lost')) throw error;
    exit = signal.aborted ? STOPPED : exitAfter(parts, lease, error);
  } finally {
    await held.attempt?.baseline.close();
    await held.attempt?.staging.close();
    await held.attempt?.leftovers.remove();
    await held.log?.close().catch((error) => parts.logger.error({ err: error }, 'The end of the log was not stored'));
  }
  const redacted = redactor ? { ...redactor.redactDeep(exit), next: exit.next, settle: exit.settle } : exit;
  // Otherwise a restart of the database would make an orphan of a task whose work is done.
  const shouldRetry = (error: Error) => hasCode(error, 'database_unavailable');
  await pRetry(() => leave(parts, lease, redacted, held.attempt), { retries: 3, minTimeout: 100, shouldRetry });
}

async function takeTurn(turn: Turn, held: { attempt?: Attempt; log?: LogWriter }): Promise<Exit> {
  const { parts, lease, signal, context } = turn;
  const job = jobTypeNamed(parts.jobTypes, lease.task.jobType);
  if (!lease.reserved && (await isRemoved(parts.db, lease.task.repositoryId)))
    throw repositoryRemoved(lease.task.repository);
  const reason = await job.withdrawal(context);
  if (reason) {
    const error = cancellationSentence(reason);
    return { kind: 'end', ending: { state: 'cancelled', reason, error, message: error } };
  }
  const early = await earlyWait(turn, job);
  if (early) return early;
  if (signal.aborted || !(await lease.advance('preparing', 'Preparing the workspace'))) return STOPPED;

  const assignment = await job.assign({ ...context, task: lease.task });
  await lease.learn({ baseBranch: assignment.baseBranch });
  held.log = await parts.logs.writer(lease.task.id, (await parts.settings.read()).task_log_limit_mb * 2 ** 20);
  const attempt = {
    ...turn,
    assignment,
    log: held.log,
    leftovers: new Leftovers(parts),
    staging: new Staging(),
    baseline: new Baseline(),
    trial: null,
    isSetUp: false,
    finishProof: null,
    ...(await prepare(turn, assignment)),
  };
  held.attempt = attempt;
  const moved = await followRewrittenBase(attempt, attempt.baseCommit);
  if (moved) return moved;
  await describeOrigin(attempt);
  while (!signal.aborted) {
    const { step } = attempt.work.progress;
    const needsChecks = step === 'run' || step === 'prove';
    const exit = (needsChecks && (await inferChecks(attempt))) || (await steps[step](attempt));
    if (exit) return exit;
  }
  return STOPPED;
}

/** Waits that are known before any workspace is made. */
async function earlyWait(turn: Turn, job: JobType): Promise<Exit | null> {
  const { parts, lease } = turn;
  const progress = await readProgress<Progress>(parts.db, lease.workId);
  if (progress?.step === 'publish') return null;
  const disk = await diskWait(turn);
  if (disk) return waitFor(disk);
  const skipsAgent = progress?.step === 'prove' || (progress && pastFindings(progress, lease.task.overrides));
  if (!lease.task.agent || skipsAgent || job.agentOnlyForConflicts) return null;
  const hold = await job.hold?.(turn.context);
  if (hold) return 'wait' in hold ? waitFor(hold.wait) : stoppedShort(lease.task, hold.stop);
  const admission = await admitAgent(turn);
  return 'wait' in admission ? waitFor(admission.wait) : null;
}

function exitAfter({ logger }: PipelineParts, lease: TaskLease, error: unknown): Exit {
  const { id: taskId, correlationId } = lease.task;
  if (isTransient(error) && lease.setbacks < MOST_SETBACKS[lease.reserved ? 'terminal' : 'service']) {
    const delay = Math.max(error.retryAfterMs ?? 0, Math.min(1000 * 2 ** lease.setbacks, LONGEST_BACKOFF_MS));
    return waitFor({
      state: 'queued',
      reason: 'forge',
      until: Date.now() + delay,
      message: `Will try again: ${error.message}`,
    });
  }
  if (hasCode(error, 'disk_low')) return waitFor(waitForRoom(error.message));
  if (error instanceof PullwrightError) return failure(error.message);
  logger.error({ err: error, taskId, correlationId }, 'The task hit an unexpected error');
  return failure(
    `Pullwright hit an unexpected error (${messageOf(error)}); its log has the details, and \`pullwright task retry\` continues from any saved work.`,
  );
}

async function leave(parts: PipelineParts, lease: TaskLease, exit: Exit, attempt: Attempt | undefined): Promise<void> {
  const { next, settle } = exit;
  // The workspace goes before the lease does: after that, a retry may want one under the same name.
  if (attempt && next === undefined) await keepFiles(attempt);
  if (attempt && next !== undefined) await dropFiles(attempt);
  if (attempt) await refreshStaleIndex(attempt);
  const closeBooks = async (trx: Database) => {
    if (next !== undefined) await forgetWork(parts, trx, lease, next);
    await settle?.(trx);
  };

  if (exit.kind === 'end') {
    await lease.end(exit.ending, closeBooks);
    if (lease.task.pendingReplacement) await decideReplacement(parts, lease.task);
  } else if (exit.kind === 'wait') {
    await lease.park(exit.wait, closeBooks);
  } else {
    await lease.park({
      state: 'queued',
      reason: 'restart',
      until: 0,
      message: 'The service stopped; this resumes at its next start',
    });
  }
}

async function keepFiles({ lease, work, context }: Attempt): Promise<void> {
  await lease.releaseCapacity();
  try {
    await work.close();
  } catch (error) {
    const { path } = work.workspace;
    await context.record('work.kept', {
      path,
      message: `The files could not be saved (${messageOf(error)}), so they stay in ${path}`,
    });
  }
}

async function dropFiles({ parts, lease, work, context }: Attempt): Promise<void> {
  // The forge has the commit, so a crash from here on must not take the missing workspace for lost files.
  if (work.progress.unsavedOn) await work.update({ unsavedOn: null, saved: null, arranged: null });
  try {
    await work.workspace.release();
    await context.mirror.unpin(lease.workId);
  } catch (error) {
    parts.logger.warn({ err: error, taskId: lease.task.id }, 'The workspace is left for housekeeping');
  }
}
