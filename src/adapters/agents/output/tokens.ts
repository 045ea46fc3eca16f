import { combineCounts, NO_TOKENS, type TokenCounts } from '../../../contract/index.js';

export const plus = (a: TokenCounts, b: TokenCounts) => combineCounts(a, b, (x, y) => x + y);
export const beyond = (total: TokenCounts, known: TokenCounts) => combineCounts(total, known, (x, y) => x - y);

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
