import { hasCode, PullwrightError } from '../../contract/index.js';
import type { AgentChoice, AgentProfile, Routing } from '../../domain/agent-accounts/index.js';
import { accountHold } from '../holds/index.js';
import { pausedUntil, spentToday, startOfNextDay, type Task, type Wait } from '../tasks/index.js';
import type { Claim, Execution } from './execution.js';
import { mayWaitForRepair, waitForHold } from './faults.js';

export function agentChoice(task: Task): AgentChoice {
  if (!task.agent)
    throw new PullwrightError('unknown_agent', 'This task needs an agent; add one with `pullwright agent add`.');
  return { agent: task.agent, model: task.model, command: task.overrides.agentCommand };
}

export type AgentAdmission = { wait: Wait } | { profile: AgentProfile; fallback: Routing | null };

/** Who may run now: the task's agent, the first of its fallbacks that is not at a limit, or nobody yet. */
export async function admitAgent(claim: Claim): Promise<AgentAdmission> {
  const { accounts, db } = claim.parts;
  const own = await accounts.profile(agentChoice(claim.lease.task));
  const tried = new Set<string>();
  let soonest = Number.POSITIVE_INFINITY;
  let next: { profile: AgentProfile; fallback: Routing | null } | null = { profile: own, fallback: null };
  while (next && !tried.has(next.profile.alias)) {
    tried.add(next.profile.alias);
    const until = await pausedUntil(db, next.profile.accountKey);
    if (until === null)
      return (await accountWait(claim, next.profile)) ?? (await dailyBudgetWait(claim, next.profile)) ?? next;
    soonest = Math.min(soonest, until);
    next = await fallbackOf(claim, next.profile);
  }
  const message = `${own.alias} is at its usage limit until ${new Date(soonest).toISOString()}`;
  return { wait: { state: 'waiting', reason: 'usage_limit', until: soonest, message } };
}

async function fallbackOf({ parts, lease }: Claim, { fallback }: AgentProfile) {
  // An extension profile is authorized for one agent.
  if (!fallback || lease.task.overrides.noFallback || (await parts.extensions.isSealed(lease.task.id))) return null;
  try {
    return { profile: await parts.accounts.profile(fallback), fallback };
  } catch (error) {
    if (!hasCode(error, 'unknown_agent', 'agent_unavailable')) throw error;
    parts.logger.warn({ err: error }, 'The fallback agent cannot run, so the task waits');
    return null;
  }
}

async function accountWait({ parts, lease }: Claim, { accountKey }: AgentProfile): Promise<{ wait: Wait } | null> {
  const hold = mayWaitForRepair(lease) && (await parts.holds.find(accountHold(accountKey)));
  return hold && hold.trial_task_id !== lease.task.id ? { wait: waitForHold(parts, lease, hold) } : null;
}

async function dailyBudgetWait(claim: Claim, profile: AgentProfile): Promise<{ wait: Wait } | null> {
  const message = await dailyBudgetProblem(claim, profile);
  return message ? { wait: { state: 'waiting', reason: 'daily_budget', until: startOfNextDay(), message } } : null;
}

export async function dailyBudgetProblem({ parts }: Claim, profile: AgentProfile): Promise<string | null> {
  const limit = (await parts.settings.read()).daily_max_cost_usd;
  const usesKey = profile.billing !== 'subscription' || profile.hasKeyForTools;
  if (!usesKey || limit === 0 || (await spentToday(parts.db)) < limit - 1e-9) return null;
  return `The daily budget of $${limit} is spent; it renews at midnight UTC, or raise daily_max_cost_usd.`;
}

/** Takes the repository's capacity, which is held until the task's last sandbox is gone. */
export async function capacityWait({ lease, workflow }: Execution, profile: AgentProfile | null): Promise<Wait | null> {
  const exclusiveAccount = profile?.exclusive ? profile.accountKey : null;
  if (await lease.takeCapacity(workflow.limits.maxParallelTasks, exclusiveAccount)) return null;
  const message = `Waiting for repository capacity${exclusiveAccount ? ", or for the agent's login to be free" : ''}`;
  return { state: 'queued', reason: 'capacity', until: 0, message };
}
