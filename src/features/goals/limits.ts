import type { GoalState } from './records.js';

interface Limit {
  reason: 'timed_out' | 'cost_cap_exceeded';
  message: string;
}

const ROUNDING_ERROR = 1e-9;

/** The deadline or budget that the goal has reached, if any. */
export function limitReached({ id, deadline, maxCostUsd, spentUsd }: GoalState): Limit | null {
  const resume = `pullwright goal resume ${id}`;
  if (deadline !== null && Date.parse(deadline) <= Date.now()) {
    const message = `The goal's deadline, ${deadline}, has passed; \`${resume} --deadline TIME\` sets a later one.`;
    return { reason: 'timed_out', message };
  }
  if (maxCostUsd !== null && spentUsd >= maxCostUsd - ROUNDING_ERROR) {
    const message = `The goal's budget of $${maxCostUsd} is spent; \`${resume} --max-cost USD\` sets a higher one.`;
    return { reason: 'cost_cap_exceeded', message };
  }
  return null;
}
