import { activeStates, isTerminal } from '../../contract/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { type Claimant, Claims, encodeLane, NEVER, NO_LEASE, type Queue, type QueueEntry } from '../queue/index.js';
import { TaskLease } from './lease.js';
import { laneOfRow, type TaskRow } from './row.js';
import type { TaskWriter } from './writer.js';

/** The name of the lease by which a worker with reserved tasks shows that it lives. */
export const presenceLease = (workerId: string) => `worker:${workerId}`;

/** The ways in which one worker comes to hold a task. */
export class TaskLeases {
  private readonly claims: Claims;

  constructor(
    private readonly parts: { db: Database; queue: Queue; writer: TaskWriter },
    readonly claimant: Claimant,
  ) {
    this.claims = new Claims(parts.db, parts.queue, claimant);
  }

  async next(): Promise<TaskLease | null> {
    const entry = await this.claims.next();
    return entry && this.open(this.parts.db, entry);
  }

  renew(leases: TaskLease[]): Promise<void> {
    return this.claims.renew(leases.map(({ id }) => id));
  }

  /** Those of these leases that are lost, or whose task someone else ended. */
  async toStop(leases: TaskLease[]): Promise<TaskLease[]> {
    const live = await this.parts.db
      .selectFrom('task_queue')
      .innerJoin('tasks', 'uid', 'task_id')
      .select('lease_id')
      .where(
        'task_id',
        'in',
        leases.map(({ task }) => task.id),
      )
      .where('state', 'in', activeStates)
      .execute();
    return leases.filter(({ id }) => !live.some(({ lease_id }) => lease_id === id));
  }

  /** Notes tasks whose worker is gone, and gives those that were already seen so a grace window ago. */
  async sightOrphans(graceMs: number, limit: number): Promise<string[]> {
    const { db } = this.parts;
    const now = Date.now();
    const entries = await this.abandoned(db).limit(limit).execute();
    for (const { task_id } of entries.filter(({ orphan_seen_at }) => orphan_seen_at === null)) {
      await db.updateTable('task_queue').set({ orphan_seen_at: now }).where('task_id', '=', task_id).execute();
    }
    return entries.flatMap(({ task_id, orphan_seen_at: seen }) => (seen && seen + graceMs <= now ? task_id : []));
  }

  /** Takes an orphan from its worker, unless that came back. */
  seizeOrphan(id: string): Promise<TaskLease | null> {
    return inTransaction(this.parts.db, async (trx) => {
      const orphan = await this.abandoned(trx).where('task_id', '=', id).executeTakeFirst();
      // A heartbeat takes no lock, and clears the sighting.
      const entry =
        orphan &&
        (await trx
          .updateTable('task_queue')
          .set({ ...NO_LEASE, ...this.claims.newLease() })
          .where('task_id', '=', id)
          .where('orphan_seen_at', 'is not', null)
          .returningAll()
          .executeTakeFirst());
      return entry ? this.open(trx, entry) : null;
    });
  }

  /** Leases the last task of a piece of work that nobody is doing, so that its files can be tidied undisturbed. */
  seizeEnded(workId: string): Promise<TaskLease | null> {
    return inTransaction(this.parts.db, async (trx) => {
      const rows = await trx.selectFrom('tasks').selectAll().where('work_id', '=', workId).orderBy('id').execute();
      const last = rows.at(-1);
      if (!last || !rows.every(({ state }) => isTerminal(state))) return null;
      const ids = rows.map(({ uid }) => uid);
      if (await trx.selectFrom('task_queue').select('task_id').where('task_id', 'in', ids).executeTakeFirst())
        return null;
      const entry = await trx
        .insertInto('task_queue')
        .values({ ...entryOf(last), ...NO_LEASE, ...this.claims.newLease() })
        .returningAll()
        .executeTakeFirstOrThrow();
      await this.parts.queue.keepInOrder(trx, entry.serial_key);
      return new TaskLease(this.parts, last, entry);
    });
  }

  private async open(db: Database, entry: QueueEntry): Promise<TaskLease> {
    const row = await db.selectFrom('tasks').selectAll().where('uid', '=', entry.task_id).executeTakeFirstOrThrow();
    return new TaskLease(this.parts, row, entry);
  }

  private abandoned(db: Database) {
    const now = Date.now();
    const present = db
      .selectFrom('leases')
      .select('holder')
      .where('name', 'like', presenceLease('%'))
      .where('expires_at', '>', now);
    return db
      .selectFrom('task_queue')
      .selectAll()
      .where('job_type', 'in', this.claimant.jobTypes)
      .where((row) =>
        row.or([
          row.and([row('status', '=', 'active'), row('lease_until', '<=', now)]),
          row.and([
            row('status', '!=', 'active'),
            row('reserved_for', 'is not', null),
            row('reserved_for', 'not in', present),
          ]),
        ]),
      );
  }
}

function entryOf(row: TaskRow) {
  const { uid: task_id, repository_id, job_type, id: position, serial_key } = row;
  const waiting = { lane: encodeLane(laneOfRow(row)), ready_at: NEVER, retries: 0, queued_at: Date.now() };
  return { task_id, repository_id, job_type, position, serial_key, ...waiting };
}
