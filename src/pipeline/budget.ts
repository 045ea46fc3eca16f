import type { AgentProfile } from '../accounts/index.js';
import type { Budget } from '../runs/index.js';
import type { Facts } from '../tasks/index.js';
import { dailyBudgetProblem } from './admission.js';
import type { Attempt } from './attempt.js';

/** The cap is resolved once and recorded, so that a later change to the workflow or the default does not move it. */
export async function openBudget(attempt: Attempt, profile: AgentProfile): Promise<Budget> {
  const { lease, parts } = attempt;
  const { billing } = profile;
  const settings = await parts.settings.read();
  const caps: NonNullable<Facts['budget']>[] = [
    { source: 'task', usd: lease.task.overrides.maxCostUsd ?? 0 },
    { source: 'repository', usd: attempt.workflow.limits.maxCostUsd ?? 0 },
    { source: 'instance', usd: billing === 'subscription' ? 0 : settings.default_max_cost_usd },
  ];
  await lease.learn({ billing, budget: lease.task.budgetUsd === null ? caps.find((cap) => cap.usd > 0) : undefined });
  return {
    capped: lease.remainingBudget(billing) !== null || (billing !== 'subscription' && settings.daily_max_cost_usd > 0),
    charge: (usage) => lease.charge(usage, billing),
    async exhausted() {
      if (lease.remainingBudget(billing) !== 0) return dailyBudgetProblem(attempt, profile);
      return `The spend cap of $${Number(lease.task.budgetUsd?.toFixed(4))} is reached.`;
    },
  };
}
