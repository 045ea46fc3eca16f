import type { Tables } from '../../platform/database/index.js';

export type QueueEntry = Tables['task_queue'];

/** The `ready_at` of a task that only a signal can end the wait of. */
export const NEVER = Number.MAX_SAFE_INTEGER;

export interface CapacityNeed {
  limit: number | null;
  exclusiveAccount: string | null;
}

/** Tasks that agree in all of this can be claimed by the same workers, so only the first of them is ever looked at. */
export interface Lane {
  repositoryId: string;
  jobType: string;
  agent: string | null;
  reservedFor: string | null;
  /** The machine that has its files. */
  machineId: string | null;
  /** Set while it waits for room in its repository, or for a login. */
  capacity: CapacityNeed | null;
}

export function encodeLane({ repositoryId, jobType, agent, reservedFor, machineId, capacity }: Lane): string {
  return JSON.stringify([repositoryId, jobType, agent, reservedFor, machineId, capacity]);
}

export function laneOf({ lane }: Pick<QueueEntry, 'lane'>): Lane {
  const [repositoryId, jobType, agent, reservedFor, machineId, capacity] = JSON.parse(lane);
  return { repositoryId, jobType, agent, reservedFor, machineId, capacity };
}

export const NO_LEASE = { lease_id: null, lease_until: null, orphan_seen_at: null, holds_capacity: 0, reserved_usd: 0 };

/** The smallest limit among a repository's running tasks and the newcomer governs. */
export function hasCapacity(active: QueueEntry[], repositoryId: string, need: CapacityNeed): boolean {
  const holders = active.filter((entry) => entry.holds_capacity === 1);
  if (need.exclusiveAccount && holders.some((entry) => entry.exclusive_account === need.exclusiveAccount)) return false;
  const neighbours = holders.filter((entry) => entry.repository_id === repositoryId);
  const limits = [need.limit, ...neighbours.map((entry) => entry.capacity_limit)];
  return limits.every((limit) => limit === null || neighbours.length < limit);
}
