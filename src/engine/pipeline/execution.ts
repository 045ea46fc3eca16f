import type { Workspace } from '../../adapters/git/index.js';
import type { Artifact, Proof, Trial } from '../../contract/index.js';
import type { Workflow } from '../../domain/repo-config/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { ArtifactFile } from '../artifacts/index.js';
import type { LogWriter } from '../logs/index.js';
import type { KeptSession, RunContext } from '../runs/index.js';
import type { Ending, TaskLease, Wait } from '../tasks/index.js';
import type { Assignment, Checkout, Delivery, Stop } from './assignment.js';
import type { Baseline } from './baseline.js';
import type { JobContext } from './job.js';
import type { Leftovers } from './leftovers.js';
import type { PipelineParts } from './parts.js';
import type { Progress } from './progress.js';
import type { Staging } from './staging.js';
import type { Work } from './work.js';

/** How a worker lets go of a task. */
export type Exit = (
  | { kind: 'wait'; wait: Wait }
  | { kind: 'end'; ending: Ending }
  /** It was cancelled, or the worker is shutting down. */
  | { kind: 'stopped' }
) & {
  /** Set once the files need no keeping: where a later run starts, or null when the work is over. */
  next?: Progress | null;
  settle?: Delivery['settle'];
  workerFault?: WorkerFault;
};

/** Something that would fail any task on this machine. */
export interface WorkerFault {
  title: string;
  message: string;
  /** What is still wrong; null once it is mended. */
  probe(): Promise<string | null>;
}

export const STOPPED: Exit = { kind: 'stopped' };

export const waitFor = (wait: Wait): Exit => ({ kind: 'wait', wait });

export const failure = (error: string, details: Partial<Ending> = {}): Exit => ({
  kind: 'end',
  ending: { state: 'failed', message: error, error, ...details },
});

export function stoppedShort({ commit }: { commit: string | null }, { reason, message }: Stop): Exit {
  if (!commit) return failure(message, { reason });
  return { kind: 'end', ending: { state: 'completed', message, error: message, incomplete: true, reason } };
}

/** One worker's claim on a task, until it gives the task back. */
export interface Claim {
  parts: PipelineParts;
  lease: TaskLease;
  signal: AbortSignal;
  redactor: Redactor;
  context: JobContext;
}

/** A claim that has its files. */
export interface Execution extends Claim {
  assignment: Assignment;
  workflow: Workflow;
  baseCommit: string;
  work: Work;
  log: LogWriter;
  leftovers: Leftovers;
  baseline: Baseline;
  staging: Staging;
  /** Where the workflow's checks came from, if they were worked out. */
  trial: Trial | null;
  /** That of the agent's last run, where its CLI has one. */
  session: KeptSession | null;
  /** Whether `setUpApart` has run on the agent's files. */
  isSetUp: boolean;
  /** The part of the proof that the pull request does not wait for. A crash goes without it. */
  finishProof: (() => Promise<Proof>) | null;
}

/** Moves the work on, and gives an exit when the claim is over. */
export type Step = (execution: Execution) => Promise<Exit | null>;

export async function jobContext(
  parts: PipelineParts,
  lease: Pick<TaskLease, 'task'>,
  record: JobContext['record'],
): Promise<JobContext> {
  const repository = await parts.repos.get(lease.task.repositoryId);
  const forge = parts.repos.forge(repository);
  const mirror = parts.git.mirror(repository.id, forge.remote);
  return { task: lease.task, repository, forge, tracker: parts.repos.tracker(repository), mirror, record };
}

export function checkoutOf({ work, workflow, baseCommit }: Execution): Checkout {
  return { workspace: work.workspace, workflow, baseCommit };
}

/** Stores what a sandbox leaves for people to look at, as long as this worker has the task. */
export function artifactKeeper({ parts, lease }: Claim, source: Artifact['source'], owner = lease.task.id) {
  return (file: ArtifactFile) => parts.artifacts.put(owner, source, file, (write) => lease.guarded(write));
}

export function runContext(execution: Execution, workspace: Workspace, pristine: boolean): RunContext {
  const { parts, lease, context, workflow, signal, redactor, log } = execution;
  const { task } = lease;
  const { past } = execution.assignment;
  return {
    task,
    repository: context.repository,
    forge: context.forge,
    workflow,
    workspace,
    pristine,
    fromFork: 'remote' in execution.assignment.target && execution.assignment.target.remote !== undefined,
    outsider: execution.assignment.outsider,
    sandbox: task.overrides.sandbox,
    // An open network does not pass through the gateway alone, so it could not be closed.
    networkMode: past ? 'restricted' : task.overrides.networkMode,
    past: past && { cacheScope: past.isolated ? past.commit : 'history' },
    signal,
    redactor,
    log,
    record: (type, data) =>
      context
        .record(type, data)
        .catch((error) => parts.logger.warn({ err: error, taskId: task.id }, 'Event not recorded')),
    async addConcern(concern) {
      const { runConcerns } = execution.work.progress;
      const redacted = redactor.redactDeep(concern);
      if (runConcerns.some(({ message }) => message === redacted.message)) return;
      await execution.work.update({ runConcerns: [...runConcerns, redacted] });
    },
    addNote: (note) => execution.work.addNote(redactor.redact(note)),
    async approvedHosts() {
      const [now, repository] = await Promise.all([parts.tasks.get(task.id), parts.repos.get(task.repositoryId)]);
      return [...now.approvedHosts, ...repository.allowedHosts];
    },
  };
}
