import type { Database } from '../../platform/database/index.js';
import type { TaskRow } from './row.js';

export type CapacityNeed = Pick<TaskRow, 'repository_id' | 'capacity_limit' | 'exclusive_account'>;

export function leasedTasks(db: Database) {
  return db
    .selectFrom('tasks')
    .select(['id', 'repository_id', 'holds_capacity', 'capacity_limit', 'exclusive_account'])
    .where('lease_expires_at', '>', 0)
    .execute();
}

/** The smallest limit among a repository's running tasks and the newcomer governs. */
export function hasRoom(leased: (CapacityNeed & { holds_capacity: number })[], need: CapacityNeed): boolean {
  const holders = leased.filter((task) => task.holds_capacity === 1);
  if (need.exclusive_account && holders.some((task) => task.exclusive_account === need.exclusive_account)) return false;
  const neighbours = holders.filter((task) => task.repository_id === need.repository_id);
  return [need, ...neighbours].every((task) => task.capacity_limit === null || neighbours.length < task.capacity_limit);
}
