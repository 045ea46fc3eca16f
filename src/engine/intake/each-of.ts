import { hasCode } from '../../contract/index.js';

/** One look that fails does not hold up the others, unless at a rate limit. Throws the first failure, at the end. */
export async function eachOf(looks: (() => Promise<void>)[], signal?: AbortSignal): Promise<void> {
  const failures: unknown[] = [];
  for (const look of looks) {
    if (signal?.aborted) break;
    await look().catch((error) => {
      if (hasCode(error, 'forge_rate_limited')) throw error;
      failures.push(error);
    });
  }
  if (failures.length > 0) throw failures[0];
}
