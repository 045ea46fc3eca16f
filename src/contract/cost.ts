import type { Usage } from './task.js';

/** What one model call, or one run that reported none, adds to a task's usage. A null cost is unmetered. */
export type Charge = Pick<Usage, 'inputTokens' | 'outputTokens' | 'costUsd'> & { estimated?: boolean };

export type Cost = Pick<Usage, 'costUsd' | 'estimated' | 'unmetered'>;

export const costOf = (usd: number, marks: Omit<Cost, 'costUsd'>): Cost => ({
  costUsd: marks.unmetered && usd === 0 ? null : usd,
  ...marks,
});

export function sumCosts(costs: Cost[]): Cost {
  return costOf(
    costs.reduce((sum, { costUsd }) => sum + (costUsd ?? 0), 0),
    { estimated: costs.some(({ estimated }) => estimated), unmetered: costs.some(({ unmetered }) => unmetered) },
  );
}

const dollars = (usd: number) => (usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`);

/** Such as `$1.20`, `$1.20 (estimate)`, `$1.20 + unmetered` or `unmetered`. */
export function describeCost({ costUsd, estimated, unmetered }: Cost, amount = dollars): string {
  if (costUsd === null) return 'unmetered';
  return amount(costUsd) + (estimated ? ' (estimate)' : '') + (unmetered ? ' + unmetered' : '');
}
