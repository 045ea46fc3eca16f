import { sql, type Updateable } from 'kysely';
import { afterCommit, type Database, inTransaction } from '../../platform/database/index.js';
import type { Dispatcher } from './dispatcher.js';
import { type CapacityNeed, encodeLane, hasCapacity, type Lane, NEVER, NO_LEASE, type QueueEntry } from './entry.js';

export interface NewEntry extends Omit<Lane, 'machineId' | 'capacity'> {
  taskId: string;
  position: number;
  serialKey: string;
  readyAt: number;
}

/** Until when, and for what, a task that is given back waits. */
export interface Delay {
  readyAt: number;
  signal: string | null;
  retries: number;
  lane: Lane;
  machineUntil: number | null;
}

const statusAt = (readyAt: number) => (readyAt <= Date.now() ? 'ready' : 'delayed');

/** The live tasks. Each method joins the transaction that changes the task, and tells the dispatcher after the commit. */
export class Queue {
  private readonly listeners = new Set<() => void>();

  constructor(
    private readonly db: Database,
    readonly dispatcher: Dispatcher,
  ) {}

  async add(trx: Database, { taskId, position, serialKey, readyAt, ...lane }: NewEntry): Promise<void> {
    const entry = await trx
      .insertInto('task_queue')
      .values({
        ...NO_LEASE,
        task_id: taskId,
        repository_id: lane.repositoryId,
        job_type: lane.jobType,
        reserved_for: lane.reservedFor,
        lane: encodeLane({ ...lane, machineId: null, capacity: null }),
        position,
        serial_key: serialKey,
        status: statusAt(readyAt),
        ready_at: readyAt,
        retries: 0,
        queued_at: Date.now(),
      })
      .returningAll()
      .executeTakeFirstOrThrow();
    this.changed(trx, taskId, entry, true);
    if (serialKey !== taskId) await this.keepInOrder(trx, serialKey);
  }

  /** For a task that ended outside a worker. One that a worker holds stays until that lets go. Gives what it removed. */
  async removeIfIdle(trx: Database, taskId: string): Promise<QueueEntry | undefined> {
    const idle = trx.deleteFrom('task_queue').where('task_id', '=', taskId).where('status', '!=', 'active');
    const entry = await idle.returningAll().executeTakeFirst();
    if (!entry) return undefined;
    this.changed(trx, taskId, null);
    await this.keepInOrder(trx, entry.serial_key);
    return entry;
  }

  async remove(trx: Database, entry: QueueEntry): Promise<void> {
    const { task_id, serial_key } = entry;
    const other = sql<string | null>`(select other.task_id from task_queue as other
      where other.serial_key = ${serial_key} and other.task_id != ${task_id} limit 1)`;
    const removal = trx.deleteFrom('task_queue').where('task_id', '=', task_id);
    const removed = await removal.returning(other.as('other')).executeTakeFirst();
    this.changed(trx, task_id, null);
    if (removed?.other) await this.keepInOrder(trx, serial_key);
  }

  async giveBack(trx: Database, { task_id }: QueueEntry, delay: Delay): Promise<void> {
    const { readyAt, signal, retries, lane, machineUntil } = delay;
    const entry = await this.update(trx, task_id, {
      ...NO_LEASE,
      status: statusAt(readyAt),
      ready_at: readyAt,
      signal,
      retries,
      lane: encodeLane(lane),
      machine_until: machineUntil,
    });
    this.changed(trx, task_id, entry);
    await this.keepInOrder(trx, entry.serial_key);
  }

  /** For columns that do not decide whether it is ready. */
  update(trx: Database, taskId: string, changes: Updateable<QueueEntry>): Promise<QueueEntry> {
    const entry = trx.updateTable('task_queue').where('task_id', '=', taskId);
    return entry.set(changes).returningAll().executeTakeFirstOrThrow();
  }

  async takeCapacity(trx: Database, entry: QueueEntry, need: CapacityNeed): Promise<QueueEntry> {
    const others = (await this.active(trx)).filter(({ task_id }) => task_id !== entry.task_id);
    return this.update(trx, entry.task_id, {
      capacity_limit: need.limit,
      exclusive_account: need.exclusiveAccount,
      holds_capacity: Number(hasCapacity(others, entry.repository_id, need)),
    });
  }

  active(db: Database): Promise<QueueEntry[]> {
    return db.selectFrom('task_queue').selectAll().where('status', '=', 'active').execute();
  }

  /** Ends the delay of the tasks that wait for this signal, or of one task whatever it waits for. */
  async wake(db: Database, which: { signal: string } | { task_id: string }): Promise<void> {
    await inTransaction(db, async (trx) => {
      const woken = await trx
        .updateTable('task_queue')
        .set({ ready_at: 0, signal: null, status: sql`case when status = 'delayed' then 'ready' else status end` })
        .where('status', 'in', ['delayed', 'blocked'])
        .where((row) => row.and(which))
        // An ended task waits only for the decision on its replacement.
        .where((row) => row.or([row('signal', 'is not', null), row('ready_at', '<', NEVER)]))
        .returningAll()
        .execute();
      for (const entry of woken) this.changed(trx, entry.task_id, entry);
    });
  }

  /** Ends the delays whose time has come. */
  promoteDue(): Promise<void> {
    return inTransaction(this.db, async (trx) => {
      const due = trx.updateTable('task_queue').where('status', '=', 'delayed').where('ready_at', '<=', Date.now());
      for (const entry of await due.set({ status: 'ready', signal: null }).returningAll().execute()) {
        this.changed(trx, entry.task_id, entry);
      }
    });
  }

  /** Of the tasks with one serial key only the first may be claimed, and only while no worker holds another. */
  async keepInOrder(trx: Database, serialKey: string): Promise<void> {
    const entries = await trx.selectFrom('task_queue').selectAll().where('serial_key', '=', serialKey).execute();
    entries.sort((one, other) => one.position - other.position);
    const isBusy = entries.some(({ status }) => status === 'active');
    for (const [index, { task_id, status, ready_at }] of entries.entries()) {
      const mustWait = isBusy || index > 0;
      if (status === 'active' || mustWait === (status === 'blocked')) continue;
      const moved = await trx
        .updateTable('task_queue')
        .set({ status: mustWait ? 'blocked' : statusAt(ready_at) })
        .where((row) => row.and({ task_id, status }))
        .returningAll()
        .executeTakeFirst();
      if (moved) this.changed(trx, task_id, moved);
    }
  }

  repair(): Promise<void> {
    return this.dispatcher.repair(() => this.db.selectFrom('task_queue').selectAll().execute());
  }

  /** Calls back whenever there may be a task to claim. Gives the way to stop that. */
  listen(onReady: () => void): () => void {
    this.listeners.add(onReady);
    this.dispatcher.listen(() => this.listeners.has(onReady) && onReady());
    return () => this.listeners.delete(onReady);
  }

  notify(): void {
    for (const listener of this.listeners) setImmediate(listener);
  }

  private changed(trx: Database, taskId: string, entry: QueueEntry | null, isNew = false): void {
    afterCommit(trx, () => {
      this.dispatcher.update(taskId, entry, { isNew });
      this.notify();
    });
  }
}
