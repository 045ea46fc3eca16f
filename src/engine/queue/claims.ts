import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import type { JobName } from '../../contract/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { hasCapacity, laneOf, type QueueEntry } from './entry.js';
import type { Queue } from './queue.js';

/** Under contention a worker may be handed a task that another has just claimed. */
const MAX_TRIES = 5;
/** Claimed only when no other task is ready. */
const YIELDING_JOBS: string[] = ['processReplayCheck', 'processReplayAttempt'] satisfies JobName[];

export interface Claimant {
  workerId: string;
  machineId: string;
  leaseMs: number;
  /** Takes only the tasks reserved for it, as `pullwright run` does. */
  reservedOnly: boolean;
  /** A task of another type is left to a worker of a newer release. */
  jobTypes: readonly string[];
  /** Among several machines: whether this is the one for a task of that agent. */
  suits?(agent: string, queuedAt: number): Promise<boolean>;
}

/**
 * The first task of each lane, the running ones, and one whose delay is over. Each step is one look-up in an index, so
 * the cost does not depend on how many tasks wait.
 */
const survey = (now: number) => sql<QueueEntry>`
  with recursive lanes(lane) as (
    select min(lane) from task_queue where status = 'ready'
    union all
    select (select min(lane) from task_queue where status = 'ready' and lane > lanes.lane) from lanes
    where lane is not null
  )
  select task_queue.* from lanes cross join task_queue where task_id = (
    select task_id from task_queue where status = 'ready' and lane = lanes.lane order by position limit 1
  )
  union all select * from task_queue where status = 'active'
  union all select * from (select * from task_queue where status = 'delayed' and ready_at <= ${now} limit 1) as due`;

/** Hands tasks to one worker. */
export class Claims {
  /** By repository, the number of this worker's last claim there. */
  private readonly served = new Map<string, number>();
  private count = 0;
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly db: Database,
    private readonly queue: Queue,
    readonly claimant: Claimant,
  ) {}

  /** The oldest ready task of the repository that has the fewest running and was served longest ago. */
  next(): Promise<QueueEntry | null> {
    // Two at once would choose the same task.
    const claim = this.last.then(() => this.claim());
    this.last = claim.catch(() => {});
    return claim;
  }

  /** The columns that give this worker a new lease. */
  newLease() {
    const lease_until = Date.now() + this.claimant.leaseMs;
    return { status: 'active', lease_id: randomUUID(), lease_until, orphan_seen_at: null, signal: null } as const;
  }

  /** The heartbeat. It takes no lock that a change of a task does. */
  async renew(leaseIds: string[]): Promise<void> {
    const renewed = await this.db
      .updateTable('task_queue')
      .set({ lease_until: Date.now() + this.claimant.leaseMs, orphan_seen_at: null })
      .where('status', '=', 'active')
      .where('lease_id', 'in', leaseIds)
      .returningAll()
      .execute();
    // In turn with the claims, since both take jobs from the dispatcher.
    this.last = this.last.then(() => this.queue.dispatcher.keep(renewed));
    await this.last;
  }

  private async claim(): Promise<QueueEntry | null> {
    const { dispatcher } = this.queue;
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const { rows } = await survey(Date.now()).execute(this.db);
      if (rows.some(({ status }) => status === 'delayed')) {
        await this.queue.promoteDue();
        continue;
      }
      const eligible = await this.eligible(rows);
      const [wanted] = eligible;
      const id = wanted && (await dispatcher.take(wanted));
      if (!id) return null;
      const claimed = await this.lease(id, id === wanted.task_id ? [wanted] : eligible);
      if (claimed) {
        this.served.set(claimed.repository_id, ++this.count);
        return claimed;
      }
      const actual = await this.db.selectFrom('task_queue').selectAll().where('task_id', '=', id).executeTakeFirst();
      dispatcher.update(id, actual ?? null);
    }
    return null;
  }

  /** The lanes' first tasks that this worker may claim now, best first. */
  private async eligible(entries: QueueEntry[]): Promise<QueueEntry[]> {
    const { workerId, machineId, reservedOnly, jobTypes, suits } = this.claimant;
    const active = entries.filter(({ status }) => status === 'active');
    const eligible: QueueEntry[] = [];
    for (const entry of entries.filter(({ status }) => status === 'ready')) {
      const lane = laneOf(entry);
      if (lane.reservedFor !== (reservedOnly ? workerId : null) || !jobTypes.includes(lane.jobType)) continue;
      if (lane.machineId && lane.machineId !== machineId && (entry.machine_until ?? 0) > Date.now()) continue;
      if (lane.capacity && !hasCapacity(active, lane.repositoryId, lane.capacity)) continue;
      const needsAgent = lane.agent && suits && lane.machineId !== machineId;
      if (!needsAgent || (await suits(lane.agent ?? '', entry.queued_at))) eligible.push(entry);
    }
    const running = (entry: QueueEntry) => active.filter((other) => other.repository_id === entry.repository_id).length;
    const served = (entry: QueueEntry) => this.served.get(entry.repository_id) ?? 0;
    const yields = (entry: QueueEntry) => Number(YIELDING_JOBS.includes(laneOf(entry).jobType));
    return eligible.sort(
      (one, other) =>
        yields(one) - yields(other) ||
        running(one) - running(other) ||
        served(one) - served(other) ||
        one.position - other.position,
    );
  }

  /** Null unless the task is still ready, in the lane of one of these. */
  private async lease(taskId: string, eligible: QueueEntry[]): Promise<QueueEntry | null> {
    const take = (db: Database, among: QueueEntry[], holds_capacity: number) =>
      db
        .updateTable('task_queue')
        .set({ ...this.newLease(), holds_capacity })
        .where('task_id', '=', taskId)
        // Not `= 'ready'`, for which PostgreSQL may go through the lane's whole index in place of the key.
        .where('status', 'not in', ['active', 'delayed', 'blocked'])
        .where('lane', 'in', ['', ...among.map(({ lane }) => lane)])
        .returningAll()
        .executeTakeFirst();
    const waiter = eligible.find((entry) => entry.task_id === taskId);
    const need = waiter && laneOf(waiter).capacity;
    if (!waiter || !need) {
      const free = eligible.filter((entry) => !laneOf(entry).capacity);
      return (await take(this.db, free, 0)) ?? null;
    }
    // Room is taken with the claim, so that one free place does not start every task that waits for it.
    return inTransaction(this.db, async (trx) => {
      const hasRoom = hasCapacity(await this.queue.active(trx), waiter.repository_id, need);
      return (hasRoom && (await take(trx, [waiter], 1))) || null;
    });
  }
}
