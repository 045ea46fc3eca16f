import { isTransient } from '../../contract/index.js';

export interface Backoff {
  firstMs: number;
  maxMs: number;
}

export const DEFAULT_BACKOFF: Backoff = { firstMs: 1000, maxMs: 5 * 60_000 };

/** The pause before the next try, when this many have failed before the last one. */
export function backoffMs(earlierFailures: number, { firstMs, maxMs } = DEFAULT_BACKOFF): number {
  return Math.min(firstMs * 2 ** earlierFailures, maxMs);
}

/** How long the other side asked to be left alone; 0 if it did not. */
export const retryAfterMs = (error: unknown) => Math.ceil((isTransient(error) && error.retryAfterMs) || 0);
