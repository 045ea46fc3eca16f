import { sql } from 'kysely';
import type { Migration } from '../columns.js';

export interface QueueTables {
  /** One row for each task that has not ended, or that a worker still holds. */
  task_queue: {
    task_id: string;
    repository_id: string;
    job_type: string;
    /** Lower goes first. A replacement keeps that of the task that it replaces. */
    position: number;
    serial_key: string;
    reserved_for: string | null;
    /** JSON: all that decides which worker may claim it, and when. */
    lane: string;
    /** A `blocked` task is behind another with its serial key. */
    status: 'ready' | 'delayed' | 'blocked' | 'active';
    ready_at: number;
    /** The signal that ends its delay. */
    signal: string | null;
    /** Faults in a row that were not its own. */
    retries: number;
    queued_at: number;
    /** Until then only the machine of its lane may claim it. */
    machine_until: number | null;

    /** The fencing token: new with each claim, and required for every write. */
    lease_id: string | null;
    lease_until: number | null;
    orphan_seen_at: number | null;
    holds_capacity: number;
    capacity_limit: number | null;
    exclusive_account: string | null;
    /** The likely cost of its model requests in flight. */
    reserved_usd: number;
  };
  /** Which machine has which agent's CLI, login or key. */
  agent_offers: { machine_id: string; agent: string; readiness: string; expires_at: number };
  /** Connections that do not work. `connection` is shared by the holds that one person mends in one go. */
  holds: {
    key: string;
    connection: string;
    message: string;
    since: number;
    trial_task_id: string | null;
    dismissed_at: number | null;
  };
}

const MOVED_COLUMNS = `lease_owner lease_expires_at fence claimed_at orphan_seen_at holds_capacity capacity_limit
  exclusive_account reserved_usd setbacks`;

export const createQueueTables: Migration = async ({ db }) => {
  await sql`create table task_queue (
    task_id text primary key, repository_id text not null, job_type text not null, position bigint not null,
    serial_key text not null, reserved_for text, lane text not null, status text not null, ready_at bigint not null,
    signal text, retries integer not null, queued_at bigint not null, machine_until bigint,
    lease_id text, lease_until bigint, orphan_seen_at bigint, holds_capacity integer not null, capacity_limit bigint,
    exclusive_account text, reserved_usd double precision not null
  )`.execute(db);
  await sql`create index task_queue_by_lane on task_queue (status, lane, position)`.execute(db);
  // Partial, so that a planner with stale statistics cannot take it for the search of a lane.
  await sql`create index task_queue_by_time on task_queue (ready_at) where status = 'delayed'`.execute(db);
  await sql`create index task_queue_by_serial_key on task_queue (serial_key)`.execute(db);

  // An issue's task now takes turns with those of the pull request that it opened, and so do its retries.
  await sql`update tasks set serial_key = series.pull_key from (
    select id, (
      select 'pull:' || repository_id || ':' || pull_number from tasks opener
      where opener.serial_key = later.serial_key and opener.id <= later.id and pull_number is not null
      order by opener.id desc limit 1
    ) as pull_key from tasks later where job_type = 'processGitHubIssue'
  ) series where series.id = tasks.id and series.pull_key is not null`.execute(db);

  // A task that waited is looked at once, and then waits again with all that the queue needs to know.
  await sql`insert into task_queue (
      task_id, repository_id, job_type, position, serial_key, reserved_for, lane, status, ready_at, signal, retries,
      queued_at, lease_id, lease_until, holds_capacity, capacity_limit, exclusive_account, reserved_usd
    )
    select uid, repository_id, job_type, id, serial_key, reserved_for, '',
      case when lease_owner is not null then 'active' else 'delayed' end,
      case when pending_replacement is not null then ${sql.lit(Number.MAX_SAFE_INTEGER)} else run_after end,
      wait_reason, setbacks, created_at, lease_owner, lease_expires_at, holds_capacity, capacity_limit,
      exclusive_account, 0
    from tasks
    where state not in ('completed', 'failed', 'cancelled') or lease_owner is not null or pending_replacement is not null
  `.execute(db);
  await sql`update task_queue set status = 'blocked' where status <> 'active' and exists (
    select 1 from task_queue other where other.serial_key = task_queue.serial_key
      and (other.status = 'active' or other.position < task_queue.position)
  )`.execute(db);
  type Queued = { uid: string; repository_id: string; job_type: string; agent: string; reserved_for: string | null };
  const queued = sql<Queued>`select uid, repository_id, job_type, agent, reserved_for from tasks
    where uid in (select task_id from task_queue)`;
  for (const { uid, repository_id, job_type, agent, reserved_for } of (await queued.execute(db)).rows) {
    const lane = JSON.stringify([repository_id, job_type, agent, reserved_for, null, null]);
    await sql`update task_queue set lane = ${lane} where task_id = ${uid}`.execute(db);
  }

  for (const index of ['lease_expires_at', 'repository_id_claimed_at', 'serial_key']) {
    await db.schema.dropIndex(`tasks_by_${index}`).execute();
  }
  for (const column of MOVED_COLUMNS.split(/\s+/)) await db.schema.alterTable('tasks').dropColumn(column).execute();

  await sql`create table agent_offers (
    machine_id text not null, agent text not null, readiness text not null, expires_at bigint not null,
    primary key (machine_id, agent)
  )`.execute(db);
  await sql`delete from leases where name like 'offer:%'`.execute(db);
  await sql`create table holds (
    key text primary key, connection text not null, message text not null, since bigint not null, trial_task_id text
  )`.execute(db);
};
