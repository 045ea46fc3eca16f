import { sql } from 'kysely';
import { activeStates, isTerminal } from '../../contract/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { hasRoom, leasedTasks } from './capacity.js';
import { NO_LEASE, TaskLease } from './lease.js';
import type { RowChanges, TaskRow } from './row.js';
import type { TaskWriter } from './writer.js';

const CANDIDATES_PER_REPOSITORY = 100;

export interface Claimant {
  workerId: string;
  leaseMs: number;
  /** Takes only the tasks reserved for it, as `pullwright run` does. */
  reservedOnly: boolean;
  /** Among several machines: whether this is the one for a task of that agent. */
  suits?(agent: string, queuedAt: number): Promise<boolean>;
}

/** The name of the lease by which a worker with reserved tasks shows that it lives. */
export const presenceLease = (workerId: string) => `worker:${workerId}`;

/** Hands tasks to one worker. */
export class Claims {
  constructor(
    private readonly db: Database,
    private readonly writer: TaskWriter,
    readonly claimant: Claimant,
  ) {}

  /** The oldest ready task of the repository that has the fewest running and was served longest ago. */
  async next(): Promise<TaskLease | null> {
    // An idle worker asks often, and must not take the write lock to learn that there is nothing.
    const unsuited: string[] = [];
    const first = await this.firstSuited(unsuited);
    if (!first) return null;
    return inTransaction(this.db, async (trx) => {
      const chosen = await this.choose(trx, unsuited);
      if (!chosen || (this.claimant.suits && chosen.agent !== first.agent)) return null;
      // Room is taken with the claim, so that one free place does not wake every task that waits for it.
      return this.take(trx, chosen, {
        claimed_at: Date.now(),
        holds_capacity: chosen.wait_reason === 'capacity' ? 1 : 0,
      });
    });
  }

  /** Those of these leases that are lost, or whose task someone else ended. */
  async toStop(leases: TaskLease[]): Promise<TaskLease[]> {
    const live = await this.db
      .selectFrom('tasks')
      .select(['uid', 'fence'])
      .where(
        'uid',
        'in',
        leases.map((lease) => lease.task.id),
      )
      .where('state', 'in', activeStates)
      .execute();
    return leases.filter((lease) => !live.some((row) => row.uid === lease.task.id && row.fence === lease.fence));
  }

  async renew(leases: TaskLease[]): Promise<void> {
    await this.db
      .updateTable('tasks')
      .set({ lease_expires_at: Date.now() + this.claimant.leaseMs, orphan_seen_at: null })
      .where('lease_owner', '=', this.claimant.workerId)
      .where(
        'uid',
        'in',
        leases.map((lease) => lease.task.id),
      )
      .execute();
  }

  /** Notes tasks whose worker is gone, and gives those that were already seen so a grace window ago. */
  async sightOrphans(graceMs: number, limit: number): Promise<string[]> {
    const now = Date.now();
    const rows = await this.abandoned(this.db).limit(limit).execute();
    const unseen = rows.filter((row) => row.orphan_seen_at === null).map((row) => row.id);
    if (unseen.length > 0)
      await this.db.updateTable('tasks').set({ orphan_seen_at: now }).where('id', 'in', unseen).execute();
    return rows
      .filter((row) => row.orphan_seen_at !== null && row.orphan_seen_at + graceMs <= now)
      .map((row) => row.uid);
  }

  /** Takes an orphan from its worker, unless that came back. */
  seizeOrphan(id: string): Promise<TaskLease | null> {
    return inTransaction(this.db, async (trx) => {
      const row = await this.abandoned(trx)
        .where('uid', '=', id)
        .where('orphan_seen_at', 'is not', null)
        .executeTakeFirst();
      return row ? this.take(trx, row, { holds_capacity: 0 }) : null;
    });
  }

  /** Leases the last task of a piece of work that nobody is doing, so that its files can be tidied undisturbed. */
  seizeEnded(workId: string): Promise<TaskLease | null> {
    return inTransaction(this.db, async (trx) => {
      const rows = await trx
        .selectFrom('tasks')
        .selectAll()
        .where('work_id', '=', workId)
        .orderBy('id', 'desc')
        .execute();
      const idle = rows.every((row) => isTerminal(row.state) && row.lease_owner === null);
      return idle && rows[0] ? this.take(trx, rows[0], {}) : null;
    });
  }

  private abandoned(db: Database) {
    const now = Date.now();
    const presence = db
      .selectFrom('leases')
      .select('holder')
      .where('name', 'like', presenceLease('%'))
      .where('expires_at', '>', now);
    return db
      .selectFrom('tasks')
      .select(['id', 'uid', 'fence', 'state', 'orphan_seen_at'])
      .where((row) =>
        row.or([
          row('lease_expires_at', '<=', now),
          row.and([
            row('state', 'in', ['queued', 'waiting']),
            row('lease_owner', 'is', null),
            row('reserved_for', 'is not', null),
            row('reserved_for', 'not in', presence),
          ]),
        ]),
      );
  }

  private async take(trx: Database, seen: Pick<TaskRow, 'id' | 'fence' | 'state'>, changes: RowChanges) {
    const { workerId, leaseMs } = this.claimant;
    const row = await trx
      .updateTable('tasks')
      .set({
        ...NO_LEASE,
        lease_owner: workerId,
        lease_expires_at: Date.now() + leaseMs,
        fence: seen.fence + 1,
        ...changes,
      })
      .where((task) => task.and({ id: seen.id, fence: seen.fence, state: seen.state }))
      .returningAll()
      .executeTakeFirst();
    return row ? new TaskLease(this.db, this.writer, row) : null;
  }

  /** Adds the agents that it passes over to `unsuited`. */
  private async firstSuited(unsuited: string[]) {
    for (;;) {
      const task = await this.choose(this.db, unsuited);
      if (!task?.agent || !this.claimant.suits || (await this.claimant.suits(task.agent, task.created_at))) return task;
      unsuited.push(task.agent);
    }
  }

  private async choose(db: Database, unsuited: string[]) {
    const candidates = await this.candidates(db, unsuited);
    if (candidates.length === 0) return undefined;
    const leased = await leasedTasks(db);
    const busy = (repositoryId: string) => leased.filter((task) => task.repository_id === repositoryId).length;
    return candidates
      .filter((task) => task.wait_reason !== 'capacity' || hasRoom(leased, task))
      .sort(
        (one, other) =>
          busy(one.repository_id) - busy(other.repository_id) ||
          (one.served ?? 0) - (other.served ?? 0) ||
          one.id - other.id,
      )[0];
  }

  private candidates(db: Database, unsuited: string[]) {
    const { workerId, reservedOnly } = this.claimant;
    const ready = db
      .selectFrom('tasks')
      .select(['id', 'fence', 'state', 'repository_id', 'wait_reason', 'capacity_limit', 'exclusive_account'])
      .select(['agent', 'created_at'])
      .select(sql<number>`row_number() over (partition by repository_id order by id)`.as('place'))
      .where('state', 'in', ['queued', 'waiting'])
      .where('lease_owner', 'is', null)
      .where('run_after', '<=', Date.now())
      .$if(unsuited.length > 0, (query) =>
        query.where((row) => row.or([row('agent', 'is', null), row('agent', 'not in', unsuited)])),
      )
      .where('reserved_for', reservedOnly ? '=' : 'is', reservedOnly ? workerId : null)
      .where(({ not, exists, selectFrom }) =>
        not(
          exists(
            selectFrom('tasks as other')
              .select('other.id')
              .whereRef('other.serial_key', '=', 'tasks.serial_key')
              .where((row) =>
                row.or([
                  row('other.lease_owner', 'is not', null),
                  row.and([row('other.id', '<', row.ref('tasks.id')), row('other.state', 'in', activeStates)]),
                ]),
              ),
          ),
        ),
      );
    return db
      .selectFrom(ready.as('ready'))
      .selectAll()
      .select(
        sql<number | null>`(select max(claimed_at) from tasks where repository_id = ready.repository_id)`.as('served'),
      )
      .where('place', '<=', CANDIDATES_PER_REPOSITORY)
      .execute();
  }
}
