import { hasCode, isTransient, messageOf, PullwrightError } from '../../contract/index.js';
import { backoffMs, retryAfterMs } from '../../platform/async/index.js';
import { type Hold, maySuggestConnection } from '../holds/index.js';
import { roomAt } from '../runs/index.js';
import type { TaskLease, Wait } from '../tasks/index.js';
import { type Exit, failure, type WorkerFault, waitFor } from './execution.js';
import type { PipelineParts } from './parts.js';

/** About a day of a forge being down; someone at a terminal waits only a few seconds. */
const MAX_RETRIES = { service: 300, terminal: 2 };
/** After a fault that the probes no longer find. It may have been mended meanwhile, or be the task's own. */
const MAX_UNEXPLAINED_RETRIES = 2;
/** A task that filled the disk would do so again at once. */
const DISK_PAUSE_MS = 30_000;

export const mayRetry = (lease: TaskLease) => lease.retries < MAX_RETRIES[lease.reserved ? 'terminal' : 'service'];

/** Someone at a terminal is told at once, and mends it there. */
export const mayWaitForRepair = (lease: TaskLease) => !lease.reserved && mayRetry(lease);

export function waitForHold({ holds }: Pick<PipelineParts, 'holds'>, lease: TaskLease, { key, message }: Hold): Wait {
  return {
    state: 'waiting',
    reason: 'connection',
    message: `Waiting until this is mended: ${message}`,
    signal: key,
    async isOver(trx) {
      const hold = await holds.find(key, trx);
      return !hold || hold.trial_task_id === lease.task.id;
    },
  };
}

/** The task goes back to the queue, and this worker claims nothing until there is room. */
export function waitForDisk(parts: PipelineParts, message: string, pauseMs = 0): Exit {
  const workerFault = { title: 'Waiting for disk space', message, probe: () => diskProblem(parts) };
  return { ...waitFor({ state: 'waiting', reason: 'disk', until: Date.now() + pauseMs, message }), workerFault };
}

/** Finds who owns a fault: the worker, a connection, or else the task, which is the only case that fails it. */
export async function exitAfter(parts: PipelineParts, lease: TaskLease, error: unknown): Promise<Exit> {
  try {
    const exit =
      (await blameWorker(parts, lease, error)) ??
      retryIfTransient(lease, error) ??
      (await blameMirror(parts, lease, error)) ??
      (await blameConnection(parts, lease, error));
    if (exit) return exit;
  } catch (probeError) {
    const exit = retryIfTransient(lease, probeError);
    if (exit) return exit;
    parts.logger.warn({ err: probeError, taskId: lease.task.id }, 'The cause of a fault could not be examined');
  }
  if (error instanceof PullwrightError) return failure(error.message);
  parts.logger.error({ err: error, taskId: lease.task.id }, 'The task hit an unexpected error');
  return failure(
    `Pullwright hit an unexpected error (${messageOf(error)}); its log has the details, and \`pullwright task retry\` continues from any saved work.`,
  );
}

const retryAfter = (reason: 'forge' | 'worker', delayMs: number, message: string) =>
  waitFor({ state: 'queued', reason, until: Date.now() + delayMs, message });

function retryIfTransient(lease: TaskLease, error: unknown): Exit | null {
  if (!isTransient(error) || !mayRetry(lease)) return null;
  const delayMs = Math.max(retryAfterMs(error), backoffMs(lease.retries));
  return retryAfter('forge', delayMs, `Will try again: ${error.message}`);
}

/** Adds it to the timeline. False when the task has had `max` of that type; an outage's retries do not count. */
export async function countFault(
  { tasks }: Pick<PipelineParts, 'tasks'>,
  lease: TaskLease,
  type: string,
  max: number,
  data: { message: string },
): Promise<boolean> {
  if ((await tasks.events(lease.task.id)).filter((event) => event.type === type).length >= max) return false;
  await lease.record(type, data);
  return true;
}

const countUnexplained = (parts: PipelineParts, lease: TaskLease) =>
  countFault(parts, lease, 'fault.unexplained', MAX_UNEXPLAINED_RETRIES, {
    message: 'The fault was gone when it was examined',
  });

const isUnexpected = (error: unknown) => !(error instanceof PullwrightError);

async function blameWorker(parts: PipelineParts, lease: TaskLease, error: unknown): Promise<Exit | null> {
  if (hasCode(error, 'disk_low')) return waitForDisk(parts, error.message, DISK_PAUSE_MS);
  const isOfSandbox = hasCode(error, 'sandbox_unavailable', 'sandbox_lost');
  // Git and others report a full disk in many ways, so the disk itself is asked.
  const mayBeDisk = isOfSandbox || isUnexpected(error) || hasCode(error, 'git_failed', 'database_unavailable');
  const disk = mayBeDisk && (await diskProblem(parts));
  if (disk) return waitForDisk(parts, disk);
  if (!isOfSandbox) return null;

  const probe = () => sandboxProblem(parts, lease.task.overrides.sandbox);
  const message = await probe();
  if (!message) {
    const mayHavePassed = (error.code === 'sandbox_lost' || !lease.reserved) && (await countUnexplained(parts, lease));
    return mayHavePassed ? retryAfter('worker', 0, `Will try again: ${error.message}`) : null;
  }
  if (!mayWaitForRepair(lease)) return null;
  const workerFault: WorkerFault = { title: 'A worker cannot start sandboxes', message, probe };
  return { ...waitFor({ state: 'waiting', reason: 'worker', until: Date.now(), message }), workerFault };
}

const sandboxProblem = ({ sandboxes }: PipelineParts, name?: string) =>
  sandboxes
    .get(name)
    .verify()
    .then(() => null, messageOf);

async function blameMirror({ git }: PipelineParts, lease: TaskLease, error: unknown): Promise<Exit | null> {
  const mayBeMirror = isUnexpected(error) || hasCode(error, 'git_failed');
  if (!mayBeMirror || !mayRetry(lease) || !(await git.repair(lease.task.repositoryId))) return null;
  return retryAfter('worker', 0, "This machine's copy of the repository was damaged, and is fetched anew");
}

async function blameConnection(parts: PipelineParts, lease: TaskLease, error: unknown): Promise<Exit | null> {
  if (!maySuggestConnection(error) || !mayWaitForRepair(lease)) return null;
  const found = await parts.holds.examine(lease.task.repositoryId);
  if (found === 'renamed') return retryAfter('forge', 0, 'The repository was renamed; going on under its new name');
  if (found !== 'works') return waitFor(waitForHold(parts, lease, found));
  // Git also fails for a moment while another task has the mirror fetched anew.
  const mayHavePassed =
    hasCode(error, 'forge_unauthorized', 'git_unauthorized', 'git_failed') && (await countUnexplained(parts, lease));
  return mayHavePassed ? retryAfter('forge', backoffMs(lease.retries), `Will try again: ${error.message}`) : null;
}

export async function diskProblem(parts: Pick<PipelineParts, 'settings' | 'dataDir'>): Promise<string | null> {
  const neededMb = (await parts.settings.read()).min_free_disk_mb;
  const freeMb = Math.floor(roomAt(parts.dataDir).free.bytes / 2 ** 20);
  if (freeMb >= Math.max(neededMb, 1)) return null;
  return `Only ${freeMb} MB of disk are free and ${neededMb} MB are needed; free some, or lower min_free_disk_mb.`;
}
