import type { AgentProfile } from '../../domain/agent-accounts/index.js';
import type { Budget } from '../runs/index.js';
import { type Facts, hasRoomFor } from '../tasks/index.js';
import { dailyBudgetProblem } from './admission.js';
import type { Execution } from './execution.js';

/** The cap is resolved once and recorded, so that a later change to the workflow or the default does not move it. */
export async function openBudget(execution: Execution, profile: AgentProfile): Promise<Budget> {
  const { lease, parts } = execution;
  const billing = profile.hasKeyForTools ? 'key' : profile.billing;
  const settings = await parts.settings.read();
  const caps: NonNullable<Facts['budget']>[] = [
    { source: 'task', usd: ownCap(execution, settings.default_max_cost_usd) },
    { source: 'repository', usd: execution.workflow.limits.maxCostUsd ?? 0 },
    { source: 'instance', usd: billing === 'subscription' ? 0 : settings.default_max_cost_usd },
  ];
  const budget = lease.task.budgetUsd === null ? caps.find((cap) => cap.usd > 0) : undefined;
  await lease.update({ billing: profile.billing, budget });
  return {
    async reserve(usd, heldUsd) {
      if (!hasRoomFor(usd, heldUsd, lease.remainingBudget(billing) ?? Number.POSITIVE_INFINITY)) return false;
      const dailyLimit = billing === 'subscription' ? 0 : (await parts.settings.read()).daily_max_cost_usd;
      return dailyLimit === 0 || lease.reserve(usd, heldUsd, dailyLimit);
    },
    charge: (usage, { heldUsd, byKey } = {}) =>
      lease.charge(usage, byKey ? 'key' : profile.billing, billing === 'subscription' ? 0 : heldUsd),
    async exhausted() {
      if (lease.remainingBudget(billing) !== 0) return dailyBudgetProblem(execution, profile);
      return `The spend cap of $${Number(lease.task.budgetUsd?.toFixed(4))} is reached.`;
    },
  };
}

function ownCap({ lease, workflow }: Execution, instanceCap: number): number {
  const { maxCostUsd = 0, capOnlyLowers } = lease.task.overrides;
  const usual = workflow.limits.maxCostUsd ?? instanceCap;
  return capOnlyLowers && usual > 0 ? Math.min(maxCostUsd, usual) : maxCostUsd;
}
