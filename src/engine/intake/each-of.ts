import { hasCode } from '../../contract/index.js';

/** One step that fails does not hold up the others, unless at a rate limit. Throws the first failure, at the end. */
export async function eachOf(steps: (() => Promise<unknown>)[], signal?: AbortSignal): Promise<void> {
  const failures: unknown[] = [];
  for (const step of steps) {
    if (signal?.aborted) break;
    await step().catch((error) => {
      if (hasCode(error, 'forge_rate_limited')) throw error;
      failures.push(error);
    });
  }
  if (failures.length > 0) throw failures[0];
}
