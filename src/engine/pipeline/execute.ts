import pRetry from 'p-retry';
import type { PastMirror } from '../../adapters/git/index.js';
import { hasCode, messageOf } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import { repositoryHold } from '../holds/index.js';
import type { LogWriter } from '../logs/index.js';
import { cancellationSentence, isRemoved, readProgress, repositoryRemoved, type TaskLease } from '../tasks/index.js';
import { admitAgent } from './admission.js';
import { Baseline } from './baseline.js';
import {
  type Claim,
  type Execution,
  type Exit,
  jobContext,
  STOPPED,
  type Step,
  stoppedShort,
  type WorkerFault,
  waitFor,
} from './execution.js';
import { diskProblem, exitAfter, mayWaitForRepair, waitForDisk, waitForHold } from './faults.js';
import { inferChecks } from './inferred.js';
import { assignmentOf, type JobType, jobTypeNamed } from './job.js';
import { Leftovers } from './leftovers.js';
import { describeOrigin } from './origin.js';
import type { PipelineParts } from './parts.js';
import { arrange, fetchPast, prepare } from './prepare.js';
import { type Progress, pastFindings } from './progress.js';
import { prove } from './prove.js';
import { publish } from './publish.js';
import { followRewrittenBase } from './rebuild.js';
import { refreshStaleIndex } from './relevant-files.js';
import { decideReplacement } from './replacement.js';
import { runAgent } from './run-agent.js';
import { Staging } from './staging.js';
import { forgetWork } from './work.js';

const steps: Record<Progress['step'], Step> = { arrange, run: runAgent, prove, publish };

/** What must be closed, however the task is let go of. */
interface Held {
  execution?: Execution;
  log?: LogWriter;
  past?: PastMirror;
}

/** Takes one claimed task as far as it can go now, and gives up the lease. Rejects only if that fails. */
export async function execute(
  parts: PipelineParts,
  lease: TaskLease,
  { signal, onWorkerFault }: { signal: AbortSignal; onWorkerFault(fault: WorkerFault): void },
): Promise<void> {
  const held: Held = {};
  try {
    await runAndLeave(parts, lease, held, { signal, onWorkerFault });
  } finally {
    // Last, so that the task's end does not wait for it.
    await held.execution?.leftovers.remove();
    await held.past?.dispose();
  }
}

async function runAndLeave(
  parts: PipelineParts,
  lease: TaskLease,
  held: Held,
  { signal, onWorkerFault }: Parameters<typeof execute>[2],
): Promise<void> {
  let redactor: Redactor | undefined;
  let exit: Exit;
  try {
    const secrets = await parts.currentSecrets();
    redactor = secrets;
    const context = await jobContext(parts, lease, (type, data) => lease.record(type, secrets.redactDeep(data)));
    exit = await runClaim({ parts, lease, signal, redactor, context }, held);
  } catch (error) {
    // The workspace is now the new holder's, so it is left as it is.
    if (hasCode(error, 'lease_lost')) throw error;
    exit = signal.aborted ? STOPPED : await exitAfter(parts, lease, error);
  } finally {
    await held.execution?.baseline.close();
    await held.execution?.staging.close();
    await held.log?.close().catch((error) => parts.logger.error({ err: error }, 'The end of the log was not stored'));
  }
  if (exit.workerFault) onWorkerFault(exit.workerFault);
  const redacted = redactor ? withoutSecrets(exit, redactor) : exit;
  // Otherwise a restart of the database, or a full disk, would make an orphan of a task that is only waiting.
  const shouldRetry = (error: Error) => hasCode(error, 'database_unavailable') && !signal.aborted;
  const retrying = { forever: true, minTimeout: 100, maxTimeout: 5000, shouldRetry };
  // Saving the files may need the room.
  if (exit.next === undefined) await held.execution?.leftovers.remove();
  await pRetry(() => leave(parts, lease, redacted, held.execution), retrying);
}

function withoutSecrets(exit: Exit, redactor: Redactor): Exit {
  if (exit.kind === 'end') return { ...exit, ending: redactor.redactDeep(exit.ending) };
  return exit.kind === 'wait' ? { ...exit, wait: { ...exit.wait, message: redactor.redact(exit.wait.message) } } : exit;
}

async function runClaim(claim: Claim, held: Held): Promise<Exit> {
  const { parts, lease, signal, context } = claim;
  const job = jobTypeNamed(parts.jobTypes, lease.task.jobType);
  if (!lease.reserved && (await isRemoved(parts.db, lease.task.repositoryId)))
    throw repositoryRemoved(lease.task.repository);
  const hold = mayWaitForRepair(lease) && (await parts.holds.find(repositoryHold(lease.task.repositoryId)));
  if (hold) return waitFor(waitForHold(parts, lease, hold));
  const reason = await job.withdrawal?.(context);
  if (reason) {
    const error = cancellationSentence(reason);
    return { kind: 'end', ending: { state: 'cancelled', reason, error, message: error } };
  }
  const early = await earlyWait(claim, job);
  if (early) return early;
  if (signal.aborted || !(await lease.advance('preparing', 'Preparing the workspace'))) return STOPPED;

  const assignment = await assignmentOf(job, { ...context, task: lease.task });
  await lease.update({ baseBranch: assignment.baseBranch });
  if (assignment.past) {
    await fetchPast(context.mirror, assignment.past.commit, assignment.baseBranch);
    held.past = await context.mirror.asOf(assignment.past.commit, assignment.past);
    claim.context = { ...context, mirror: held.past };
  }
  held.log = await parts.logs.writer(lease.task.id, (await parts.settings.read()).task_log_limit_mb * 2 ** 20);
  const execution = {
    ...claim,
    assignment,
    log: held.log,
    leftovers: new Leftovers(parts),
    staging: new Staging(),
    baseline: new Baseline(),
    trial: null,
    session: null,
    isSetUp: false,
    finishProof: null,
    ...(await prepare(claim, assignment)),
  };
  held.execution = execution;
  const moved = await followRewrittenBase(execution, execution.baseCommit);
  if (moved) return moved;
  await describeOrigin(execution);
  while (!signal.aborted) {
    const { step } = execution.work.progress;
    const needsChecks = step === 'run' || step === 'prove';
    const exit = (needsChecks && (await inferChecks(execution))) || (await steps[step](execution));
    if (exit) return exit;
  }
  return STOPPED;
}

/** Waits that are known before any workspace is made. */
async function earlyWait(claim: Claim, job: JobType): Promise<Exit | null> {
  const { parts, lease } = claim;
  const progress = await readProgress<Progress>(parts.db, lease.workId);
  if (progress?.isTooLarge && progress.unsavedOn && progress.unsavedOn !== parts.machineId && !lease.waitedForMachine) {
    const machine = { id: progress.unsavedOn, until: Date.now() + parts.machineWaitMs };
    const message = `Waiting for the machine that has the files, until ${new Date(machine.until).toISOString()} at most`;
    return waitFor({ state: 'queued', reason: 'machine', until: 0, machine, message });
  }
  if (progress?.step === 'publish') return null;
  const disk = await diskProblem(parts);
  if (disk) return waitForDisk(parts, disk);
  const skipsAgent = progress?.step === 'prove' || (progress && pastFindings(progress, lease.task.overrides));
  if (!lease.task.agent || skipsAgent || job.agentOnlyForConflicts) return null;
  const hold = await job.hold?.(claim.context);
  if (hold) return 'wait' in hold ? waitFor(hold.wait) : stoppedShort(lease.task, hold.stop);
  const admission = await admitAgent(claim);
  return 'wait' in admission ? waitFor(admission.wait) : null;
}

async function leave(
  parts: PipelineParts,
  lease: TaskLease,
  exit: Exit,
  execution: Execution | undefined,
): Promise<void> {
  const { next, settle } = exit;
  // The workspace goes before the lease does: after that, a retry may want one under the same name.
  if (execution && next === undefined) await keepFiles(execution);
  if (execution && next !== undefined) await dropFiles(execution);
  if (execution && !execution.assignment.past) await refreshStaleIndex(execution);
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

async function keepFiles({ lease, work, context }: Execution): Promise<void> {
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

async function dropFiles({ parts, lease, work, context }: Execution): Promise<void> {
  // The forge has the commit, so a crash from here on must not take the missing workspace for lost files.
  if (work.progress.unsavedOn) await work.update({ unsavedOn: null, saved: null, arranged: null });
  try {
    await work.workspace.release();
    await context.mirror.unpin(lease.workId);
  } catch (error) {
    parts.logger.warn({ err: error, taskId: lease.task.id }, 'The workspace is left for housekeeping');
  }
}
