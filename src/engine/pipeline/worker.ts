import { hasCode } from '../../contract/index.js';
import { periodically } from '../../platform/async/index.js';
import type { Queue } from '../queue/index.js';
import type { TaskLease, WaitReason } from '../tasks/index.js';
import { execute } from './execute.js';
import type { PipelineParts } from './parts.js';

/** The queue wakes a worker at once; this finds what it cannot know of, such as a wait that is over. */
const LOOK_INTERVAL_MS = 1000;
/** A stop may come from another process, and must reach the sandbox well within two seconds. */
const STOP_CHECK_INTERVAL_MS = 200;

export interface Worker {
  /** Ends the sandboxes, saves their files and leaves the tasks queued. */
  stop(): Promise<void>;
}

export function startWorker(parts: PipelineParts, queue: Queue, concurrency: number): Worker {
  const { claims, logger } = parts;
  const running = new Map<TaskLease, { abort: AbortController; done: Promise<void> }>();
  let stopping = false;

  function begin(lease: TaskLease): void {
    const abort = new AbortController();
    const log = logger.child({ taskId: lease.task.id, correlationId: lease.task.correlationId });
    log.info({ repository: lease.task.repository, agent: lease.task.agent }, 'Task claimed');
    const done = execute({ ...parts, logger: log }, lease, abort.signal)
      .then(() => log.info({ state: lease.task.state, terminalReason: lease.task.terminalReason }, 'Task released'))
      .catch((error) => {
        if (hasCode(error, 'lease_lost')) log.warn('Another worker took the task over');
        else log.error({ err: error }, 'The task could not be released; the reconciler will take it over');
      })
      .finally(() => {
        running.delete(lease);
        claiming.trigger();
      });
    running.set(lease, { abort, done });
  }

  // The variables may have changed since the last start: a higher budget, another key.
  const waitsToReview: WaitReason[] = claims.claimant.reservedOnly ? [] : ['daily_budget', 'usage_limit'];

  const claiming = periodically('Claiming tasks', LOOK_INTERVAL_MS, logger, async () => {
    for (const reason of waitsToReview.splice(0)) await parts.tasks.wake(reason);
    while (!stopping && running.size < concurrency) {
      const lease = await claims.next();
      if (!lease) break;
      begin(lease);
    }
    queue.setRoom(!stopping && running.size < concurrency);
  });
  queue.listen(claiming.trigger);

  const renewing = periodically('Renewing leases', claims.claimant.leaseMs / 4, logger, async () => {
    if (running.size > 0) await claims.renew([...running.keys()]);
  });

  const watching = periodically('Looking for stopped tasks', STOP_CHECK_INTERVAL_MS, logger, async () => {
    if (running.size === 0) return;
    for (const lease of await claims.toStop([...running.keys()])) running.get(lease)?.abort.abort();
  });

  return {
    async stop() {
      stopping = true;
      await claiming.stop();
      queue.setRoom(false);
      for (const { abort } of running.values()) abort.abort();
      await Promise.all([...running.values()].map(({ done }) => done));
      await Promise.all([renewing.stop(), watching.stop()]);
    },
  };
}
