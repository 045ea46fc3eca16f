import { hasCode } from '../../contract/index.js';
import { periodically } from '../../platform/async/index.js';
import type { TaskLease } from '../tasks/index.js';
import { execute } from './execute.js';
import type { WorkerFault } from './execution.js';
import type { PipelineParts } from './parts.js';

/** The queue wakes a worker at once; this finds the delays that are over, and what other processes have queued. */
const POLL_INTERVAL_MS = 1000;
/** A stop may come from another process, and must reach the sandbox well within two seconds. */
const STOP_CHECK_INTERVAL_MS = 200;
const PROBE_INTERVAL_MS = 2000;

export interface Worker {
  /** Ends the sandboxes, saves their files and leaves the tasks queued. */
  stop(): Promise<void>;
}

export function startWorker(parts: PipelineParts, concurrency: number): Worker {
  const { leases, queue, logger, inbox, db, machineId } = parts;
  const running = new Map<TaskLease, { abort: AbortController; done: Promise<void> }>();
  let stopping = false;
  let fault: (WorkerFault & { since: number; probedAt: number; isTold: boolean }) | null = null;

  function pause(found: WorkerFault): void {
    if (!fault) logger.warn(`This worker claims nothing until this is mended: ${found.message}`);
    fault ??= { ...found, since: Date.now(), probedAt: 0, isTold: false };
  }

  async function isHealthy(): Promise<boolean> {
    if (!fault || Date.now() < fault.probedAt + PROBE_INTERVAL_MS) return !fault;
    const problem = await fault.probe();
    fault.probedAt = Date.now();
    // Here and not in `pause`, since a full disk takes no notice until there is room again.
    if (!fault.isTold) {
      const body = `${fault.message} Tasks wait, and go on by themselves when this is mended.`;
      await inbox.add(db, { key: `worker:${machineId}:${fault.since}`, severity: 'warning', title: fault.title, body });
      fault.isTold = true;
    }
    if (!problem) fault = null;
    return !problem;
  }

  function begin(lease: TaskLease): void {
    const abort = new AbortController();
    const log = logger.child({ taskId: lease.task.id, correlationId: lease.task.correlationId });
    log.info({ repository: lease.task.repository, agent: lease.task.agent }, 'Task claimed');
    const done = execute({ ...parts, logger: log }, lease, { signal: abort.signal, onWorkerFault: pause })
      .then(() => log.info({ state: lease.task.state, terminalReason: lease.task.terminalReason }, 'Task released'))
      .catch((error) => {
        if (hasCode(error, 'lease_lost')) log.warn('Another worker took the task over');
        else log.error({ err: error }, 'The task could not be released; it will be taken over as an orphan');
      })
      .finally(() => {
        running.delete(lease);
        claiming.trigger();
      });
    running.set(lease, { abort, done });
  }

  // The variables may have changed since the last start: a higher budget, another key.
  const signalsOfStart = leases.claimant.reservedOnly ? [] : ['daily_budget', 'usage_limit'];

  const claiming = periodically('Claiming tasks', POLL_INTERVAL_MS, logger, async () => {
    for (const name of signalsOfStart.splice(0)) await parts.tasks.signal(name);
    while ((await isHealthy()) && !stopping && running.size < concurrency) {
      const lease = await leases.next();
      if (!lease) break;
      begin(lease);
    }
  });
  const stopListening = queue.listen(claiming.trigger);

  const renewing = periodically('Renewing leases', leases.claimant.leaseMs / 4, logger, async () => {
    if (running.size > 0) await leases.renew([...running.keys()]);
  });

  const watching = periodically('Looking for stopped tasks', STOP_CHECK_INTERVAL_MS, logger, async () => {
    if (running.size === 0) return;
    for (const lease of await leases.toStop([...running.keys()])) running.get(lease)?.abort.abort();
  });

  return {
    async stop() {
      stopping = true;
      stopListening();
      await claiming.stop();
      for (const { abort } of running.values()) abort.abort();
      await Promise.all([...running.values()].map(({ done }) => done));
      await Promise.all([renewing.stop(), watching.stop()]);
    },
  };
}
