import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

/** A little under one, since the service itself takes some. */
const MIN_IDLE_CORES = 0.75;

const idleMs = () => cpus().reduce((sum, { times }) => sum + times.idle, 0);

/** Resolves once a core has had nothing to do for a while. Rejects when the signal is aborted. */
export async function untilCoreIsIdle(signal: AbortSignal, sampleMs = 1500): Promise<void> {
  for (;;) {
    const [idleBefore, startedAt] = [idleMs(), performance.now()];
    await sleep(sampleMs, undefined, { signal });
    if (idleMs() - idleBefore >= (performance.now() - startedAt) * MIN_IDLE_CORES) return;
  }
}
