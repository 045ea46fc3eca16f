import type { TokenCounts } from '../../model/index.js';

export const NO_TOKENS: TokenCounts = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };

function combine(a: TokenCounts, b: TokenCounts, operation: (a: number, b: number) => number): TokenCounts {
  return {
    inputTokens: operation(a.inputTokens, b.inputTokens),
    outputTokens: operation(a.outputTokens, b.outputTokens),
    cacheReadTokens: operation(a.cacheReadTokens, b.cacheReadTokens),
    cacheWriteTokens: operation(a.cacheWriteTokens, b.cacheWriteTokens),
  };
}

export const plus = (a: TokenCounts, b: TokenCounts) => combine(a, b, (x, y) => x + y);
export const beyond = (total: TokenCounts, known: TokenCounts) => combine(total, known, (x, y) => Math.max(0, x - y));

const KEYS_LIMIT = 1000;

/** Turns running totals, which CLIs repeat, into additions. */
export class RunningTotals {
  private readonly totals = new Map<string, TokenCounts>();

  /** What this total adds to the highest one seen under its key. */
  advance(key: string, total: TokenCounts): TokenCounts {
    const addition = beyond(total, this.totals.get(key) ?? NO_TOKENS);
    this.add(key, addition);
    return addition;
  }

  add(key: string, addition: TokenCounts): void {
    this.totals.set(key, plus(this.totals.get(key) ?? NO_TOKENS, addition));
    const [oldest] = this.totals.keys();
    if (oldest !== undefined && this.totals.size > KEYS_LIMIT) this.totals.delete(oldest);
  }
}
