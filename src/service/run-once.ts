import { setTimeout as sleep } from 'node:timers/promises';
import { Environment } from '../config/index.js';
import { submit } from '../intake/index.js';
import { isTerminal, type TaskDetail } from '../model/index.js';
import { startWorker } from '../pipeline/index.js';
import { periodically } from '../queue/index.js';
import { holdLease, releaseLease } from '../store/index.js';
import { presenceLease, type Task } from '../tasks/index.js';
import { type Instance, openInstance } from './instance.js';
import type { RunOnceOptions } from './types.js';

const FOLLOW_INTERVAL_MS = 50;

/** Runs one task in this process. It shares the service's database, so it is listed, capped and retried like any other. */
export async function runOnce(given: Environment, options: RunOnceOptions): Promise<TaskDetail> {
  const environment = new Environment({
    ...given.raw,
    // Standard error belongs to the progress display.
    LOG_LEVEL: given.raw.LOG_LEVEL || 'error',
    PROPR_SANDBOX: options.sandbox ?? given.raw.PROPR_SANDBOX,
  });
  const instance = await openInstance(environment, { reservedOnly: true });
  const { db, logger, claims, tasks, outbox } = instance;
  const { workerId, leaseMs } = claims.claimant;
  const presence = periodically('Showing presence', leaseMs / 4, logger, async () => {
    await holdLease(db, presenceLease(workerId), workerId, leaseMs);
  });
  try {
    const { id } = await submitChecked(instance, options);
    const worker = startWorker(instance, instance.queue, 1);
    const report = reporter(instance, id, options);
    try {
      while (!isTerminal((await tasks.get(id)).state)) {
        if (options.signal.aborted) await tasks.cancel(id, 'cancelled_by_user');
        await report();
        await sleep(FOLLOW_INTERVAL_MS);
      }
    } finally {
      await worker.stop();
    }
    await report();
    await outbox.flush();
    // There may be no service on this machine to do so.
    await instance.runs.sweep().catch((error) => logger.warn({ err: error }, 'What earlier runs left was not removed'));
    return await tasks.detail(id);
  } finally {
    await presence.stop();
    await releaseLease(db, presenceLease(workerId), workerId);
    await instance.close();
  }
}

/** A mistake in the command or the configuration is thrown here, and makes no task. */
async function submitChecked(instance: Instance, options: RunOnceOptions): Promise<Task> {
  const { repos, accounts, claims, sandboxes } = instance;
  const { agentCommand, sandbox, network, maxCostUsd } = options;
  const repository = await repos.add(options.repo, { watched: false });
  const agentImage = agentCommand ? null : await checkedAgentImage(accounts, options);
  await sandboxes.get().verify(repository.image ?? agentImage ?? undefined);
  const { task } = await submit(instance, {
    repository,
    instruction: options.prompt,
    baseBranch: options.base,
    agent: options.agent,
    model: options.model,
    overrides: { agentCommand, sandbox, networkMode: network, maxCostUsd },
    reservedFor: claims.claimant.workerId,
  });
  return task;
}

/** Throws for an agent that cannot run. */
async function checkedAgentImage(accounts: Instance['accounts'], options: RunOnceOptions) {
  const { alias } = await accounts.profile(await accounts.route(options));
  return (await accounts.list()).find((account) => account.alias === alias)?.dockerImage;
}

/** Each call passes on what is new in the timeline and the log, in order of time. */
function reporter({ tasks, logs }: Instance, id: string, { onEvent, onLog }: RunOnceOptions): () => Promise<void> {
  let lastEvent = 0;
  let cursor = 0;
  return async () => {
    const events = await tasks.events(id, lastEvent);
    lastEvent = events.at(-1)?.id ?? lastEvent;
    for (let more = true; more; ) {
      const page = await logs.read(id, cursor);
      ({ cursor, more } = page);
      for (const entry of page.entries) {
        const earlier = events.findLastIndex((event) => event.at <= entry.at) + 1;
        for (const event of events.splice(0, earlier)) onEvent(event);
        onLog(entry);
      }
    }
    for (const event of events) onEvent(event);
  };
}
