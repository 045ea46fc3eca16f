import { statfs } from 'node:fs/promises';
import { hasCode, PullwrightError } from '../../contract/index.js';
import type { AgentChoice, AgentProfile, Routing } from '../../domain/agent-accounts/index.js';
import { pausedUntil, spentToday, startOfNextDay, type Task, type Wait } from '../tasks/index.js';
import type { Attempt, Turn } from './attempt.js';

const DISK_RECHECK_MS = 30_000;

export function agentChoice(task: Task): AgentChoice {
  if (!task.agent)
    throw new PullwrightError('unknown_agent', 'This task needs an agent; add one with `pullwright agent add`.');
  return { agent: task.agent, model: task.model, command: task.overrides.agentCommand };
}

export async function diskWait({ parts }: Turn): Promise<Wait | null> {
  const neededMb = (await parts.settings.read()).min_free_disk_mb;
  const { bavail, bsize } = await statfs(parts.dataDir);
  const freeMb = Math.floor((bavail * bsize) / 2 ** 20);
  if (freeMb >= neededMb) return null;
  return waitForRoom(
    `Only ${freeMb} MB of disk are free and ${neededMb} MB are needed; free some, or lower min_free_disk_mb`,
  );
}

export function waitForRoom(message: string): Wait {
  return { state: 'waiting', reason: 'disk', until: Date.now() + DISK_RECHECK_MS, message };
}

export type AgentAdmission = { wait: Wait } | { profile: AgentProfile; fallback: Routing | null };

/** Who may run now: the task's agent, the first of its fallbacks that is not at a limit, or nobody yet. */
export async function admitAgent(turn: Turn): Promise<AgentAdmission> {
  const { accounts, db } = turn.parts;
  const own = await accounts.profile(agentChoice(turn.lease.task));
  const tried = new Set<string>();
  let soonest = Number.POSITIVE_INFINITY;
  let next: { profile: AgentProfile; fallback: Routing | null } | null = { profile: own, fallback: null };
  while (next && !tried.has(next.profile.alias)) {
    tried.add(next.profile.alias);
    const until = await pausedUntil(db, next.profile.accountKey);
    if (until === null) return (await dailyBudgetWait(turn, next.profile)) ?? next;
    soonest = Math.min(soonest, until);
    next = await fallbackOf(turn, next.profile);
  }
  const message = `${own.alias} is at its usage limit until ${new Date(soonest).toISOString()}`;
  return { wait: { state: 'waiting', reason: 'usage_limit', until: soonest, message } };
}

async function fallbackOf({ parts, lease }: Turn, { fallback }: AgentProfile) {
  // An extension profile is authorized for one agent.
  if (!fallback || (await parts.extensions.isSealed(lease.task.id))) return null;
  try {
    return { profile: await parts.accounts.profile(fallback), fallback };
  } catch (error) {
    if (!hasCode(error, 'unknown_agent', 'agent_unavailable')) throw error;
    parts.logger.warn({ err: error }, 'The fallback agent cannot run, so the task waits');
    return null;
  }
}

async function dailyBudgetWait(turn: Turn, profile: AgentProfile): Promise<{ wait: Wait } | null> {
  const message = await dailyBudgetProblem(turn, profile);
  return message ? { wait: { state: 'waiting', reason: 'daily_budget', until: startOfNextDay(), message } } : null;
}

export async function dailyBudgetProblem({ parts }: Turn, profile: AgentProfile): Promise<string | null> {
  const limit = (await parts.settings.read()).daily_max_cost_usd;
  const usesKey = profile.billing !== 'subscription' || profile.hasKeyForTools;
  if (!usesKey || limit === 0 || (await spentToday(parts.db)) < limit - 1e-9) return null;
  return `The daily budget of $${limit} is spent; it renews at midnight UTC, or raise daily_max_cost_usd.`;
}

/** Takes the repository's capacity, which is held until the task's last sandbox is gone. */
export async function capacityWait({ lease, workflow }: Attempt, profile: AgentProfile | null): Promise<Wait | null> {
  const exclusiveAccount = profile?.exclusive ? profile.accountKey : null;
  if (await lease.takeCapacity(workflow.limits.maxParallelTasks, exclusiveAccount)) return null;
  const message = `Waiting for repository capacity${exclusiveAccount ? ", or for the agent's login to be free" : ''}`;
  return { state: 'queued', reason: 'capacity', until: 0, message };
}
