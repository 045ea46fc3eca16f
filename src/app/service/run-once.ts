import { setTimeout as sleep } from 'node:timers/promises';
import { isTerminal, type TaskDetail, type Trial } from '../../contract/index.js';
import { trialsOfTask } from '../../engine/detect/index.js';
import { startWorker } from '../../engine/pipeline/index.js';
import { presenceLease, type Task } from '../../engine/tasks/index.js';
import { reconcileTopic } from '../../engine/work-items/index.js';
import { trialTask } from '../../features/checks/index.js';
import { submit } from '../../features/issues/index.js';
import { periodically } from '../../platform/async/index.js';
import { Environment } from '../../platform/config/index.js';
import { holdLease, releaseLease } from '../../platform/database/index.js';
import type { LiveRequest } from '../live-check/index.js';
import { type Instance, openInstance } from './instance.js';
import type { RunOnceOptions, TryOnceOptions } from './types.js';

const FOLLOW_INTERVAL_MS = 50;

/** Runs one task in this process. It shares the service's database, so it is listed, capped and retried like any other. */
export function runOnce(given: Environment, options: RunOnceOptions): Promise<TaskDetail> {
  return runAlone(
    given,
    options,
    (instance) => submitChecked(instance, options),
    (instance, id) => instance.tasks.detail(id),
  );
}

/** Tries what `init` proposes. There is a second trial when an agent has mended the proposal. */
export function tryOnce(given: Environment, options: TryOnceOptions): Promise<{ task: TaskDetail; trials: Trial[] }> {
  async function start(instance: Instance): Promise<Task> {
    const { agentCommand, sandbox, maxCostUsd } = options;
    const repository = await checkedRepository(instance, options, options.agent !== undefined);
    const routing = options.agent
      ? await instance.accounts.route(options)
      : { agent: agentCommand ? 'command' : null, model: null };
    const reservedFor = instance.leases.claimant.workerId;
    const task = {
      repository,
      ...routing,
      baseBranch: null,
      overrides: { agentCommand, sandbox, maxCostUsd },
      reservedFor,
    };
    return (await instance.tasks.create(trialTask({ ...task, replacesWorkflow: true }))).task;
  }
  return runAlone(given, options, start, async ({ db, tasks }, id) => ({
    task: await tasks.detail(id),
    trials: await trialsOfTask(db, id),
  }));
}

/** `doctor --live`, whose tasks run in this process. */
export function checkLiveOnce(given: Environment, request: LiveRequest) {
  return withOwnInstance(given, undefined, async (instance) => {
    const worker = startWorker(instance, 1);
    try {
      return await instance.checkLive({ ...request, reservedFor: instance.leases.claimant.workerId });
    } finally {
      await worker.stop();
    }
  });
}

function runAlone<Result>(
  given: Environment,
  options: TryOnceOptions,
  start: (instance: Instance) => Promise<Task>,
  resultOf: (instance: Instance, taskId: string) => Promise<Result>,
): Promise<Result> {
  return withOwnInstance(given, options.sandbox, async (instance) => {
    const { logger, tasks, outbox, scheduler } = instance;
    const { id, workItemId } = await start(instance);
    const worker = startWorker(instance, 1);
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
    await scheduler.runDue([reconcileTopic(instance)], workItemId);
    await scheduler.runDue([outbox.topic]);
    // There may be no service on this machine to do so.
    await instance.runs.sweep().catch((error) => logger.warn({ err: error }, 'What earlier runs left was not removed'));
    return await resultOf(instance, id);
  });
}

/** An instance whose worker takes only the tasks that are reserved for it. */
export async function withOwnInstance<Result>(
  given: Environment,
  sandbox: string | undefined,
  work: (instance: Instance) => Promise<Result>,
): Promise<Result> {
  const environment = new Environment({
    ...given.raw,
    // Standard error belongs to the progress display.
    LOG_LEVEL: given.raw.LOG_LEVEL || 'error',
    PROPR_SANDBOX: sandbox ?? given.raw.PROPR_SANDBOX,
  });
  const instance = await openInstance(environment, { reservedOnly: true });
  const { db, logger, leases } = instance;
  const { workerId, leaseMs } = leases.claimant;
  const presence = periodically('Showing presence', leaseMs / 4, logger, async () => {
    await holdLease(db, presenceLease(workerId), workerId, leaseMs);
  });
  try {
    return await work(instance);
  } finally {
    await presence.stop();
    await releaseLease(db, presenceLease(workerId), workerId);
    await instance.close();
  }
}

/** A mistake in the command or the configuration is thrown here, and makes no task. */
async function submitChecked(instance: Instance, options: RunOnceOptions): Promise<Task> {
  const { agentCommand, sandbox, network, maxCostUsd } = options;
  const repository = await checkedRepository(instance, options, !agentCommand);
  const { task } = await submit(instance, {
    repository,
    instruction: options.prompt,
    baseBranch: options.base,
    agent: options.agent,
    model: options.model,
    overrides: { agentCommand, sandbox, networkMode: network, maxCostUsd },
    reservedFor: instance.leases.claimant.workerId,
  });
  return task;
}

/** Throws when the sandbox or the agent cannot run. */
async function checkedRepository(
  { repos, accounts, sandboxes }: Instance,
  options: TryOnceOptions,
  usesAccount: boolean,
) {
  const repository = await repos.add(options.repo, { watched: false });
  const agentImage = usesAccount ? await checkedAgentImage(accounts, options) : null;
  await sandboxes.get().verify(repository.image ?? agentImage ?? undefined);
  return repository;
}

async function checkedAgentImage(accounts: Instance['accounts'], options: TryOnceOptions) {
  const { alias } = await accounts.profile(await accounts.route(options));
  return (await accounts.list()).find((account) => account.alias === alias)?.dockerImage;
}

/** Each call passes on what is new in the timeline and the log, in order of time. */
function reporter({ tasks, logs }: Instance, id: string, { onEvent, onLog }: TryOnceOptions): () => Promise<void> {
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
