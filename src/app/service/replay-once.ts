import { setTimeout as sleep } from 'node:timers/promises';
import { PullwrightError, type Replay } from '../../contract/index.js';
import { startWorker } from '../../engine/pipeline/index.js';
import { RECONCILE_TOPIC, reconcileTopic } from '../../engine/work-items/index.js';
import { readDiffs } from '../../features/replay/index.js';
import type { Environment } from '../../platform/config/index.js';
import type { Instance } from './instance.js';
import { withOwnInstance } from './run-once.js';

const FOLLOW_INTERVAL_MS = 100;
const REPORT_INTERVAL_MS = 1000;

interface ReplayOnceOptions {
  repo: string;
  commits?: number;
  agents: { agent: string; model: string | null }[];
  commands: string[];
  sandbox?: string;
  maxCostUsd?: number;
  withDiffs?: boolean;
  /** Asked before anything is stored. What it gives stops the replay; null starts none. */
  confirm(terms: {
    capUsd: number;
    spentUsd: number;
    candidates: number;
    agents: string[];
    continues: boolean;
  }): Promise<AbortSignal | null>;
  onProgress(replay: Replay): void;
}

/** Runs a replay in this process. Null when it was not confirmed. */
export function replayOnce(given: Environment, options: ReplayOnceOptions) {
  return withOwnInstance(given, options.sandbox, async (instance) => {
    const { db, repos, replays, leases, sandboxes, logger } = instance;
    const repository = await repos.add(options.repo, { watched: false });
    const proposed = await replays.propose({ ...options, repository, reservedFor: leases.claimant.workerId });
    await sandboxes.get().verify(repository.image ?? undefined);
    const { capUsd, spentUsd, plan, earlier } = proposed;
    const candidates = plan.commits.filter(({ reason }) => !reason).length;
    const agents = plan.entrants.map(({ name }) => name);
    const signal = await options.confirm({ capUsd, spentUsd, candidates, agents, continues: earlier !== null });
    if (!signal) return null;

    const started = await replays.start(proposed);
    const worker = startWorker(instance, 1);
    await follow(instance, started, signal, options.onProgress).finally(() => worker.stop());
    await instance.scheduler.runDue([reconcileTopic(instance)], started.itemId);
    // There may be no service on this machine to do so.
    await instance.runs.sweep().catch((error) => logger.warn({ err: error }, 'What earlier runs left was not removed'));
    const replay = await replays.view(started.id);
    const shown = options.withDiffs ? replay.commits.filter(({ usable }) => usable) : [];
    const diffs = await Promise.all(
      shown.map(async ({ commit }) => ({ commit, ...(await readDiffs(db, replay.id, commit)) })),
    );
    return { replay, diffs };
  });
}

async function follow(
  instance: Instance,
  { id, itemId }: { id: string; itemId: string },
  signal: AbortSignal,
  onProgress: ReplayOnceOptions['onProgress'],
): Promise<void> {
  const { replays, scheduler, leases } = instance;
  for (let reportedAt = 0; ; await sleep(FOLLOW_INTERVAL_MS)) {
    // A long replay has many tasks, so they are read only when one has ended, and now and then.
    const isDue = (await scheduler.stateOf(RECONCILE_TOPIC, itemId)) !== null;
    if (!isDue && !signal.aborted && Date.now() < reportedAt + REPORT_INTERVAL_MS) continue;
    reportedAt = Date.now();
    if ((await replays.workerOf(id)) !== leases.claimant.workerId) {
      throw new PullwrightError('conflict', 'The same command was started again, and has taken this replay over.');
    }
    if (signal.aborted) await replays.stop(id);
    await scheduler.runDue([reconcileTopic(instance)], itemId);
    const replay = await replays.view(id);
    onProgress(replay);
    if (replay.state !== 'running') return;
  }
}
