import { randomUUID } from 'node:crypto';
import type { Insertable } from 'kysely';
import { activeStates, isTerminal, type TaskState, type TerminalReason } from '../../contract/index.js';
import type { Database, Tables } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { Queue } from '../queue/index.js';
import { countEnding } from './days.js';
import { isRemoved, repositoryRemoved } from './removed-repository.js';
import { laneOfRow, type RowChanges, type TaskRow, toTask } from './row.js';
import type { TaskListener } from './types.js';

type Generated = 'uid' | 'state' | 'created_at';
type Inherited = 'lineage_root' | 'work_id' | 'serial_key';
export type NewRow = Omit<Insertable<Tables['tasks']>, Generated | Inherited> & Partial<Pick<TaskRow, Inherited>>;

/** Endings that are never repeated automatically, and how the timeline says so. */
const skipReasons: Partial<Record<TerminalReason, string>> = {
  cancelled_by_user: 'user_cancelled',
  cancelled_issue_closed: 'issue_closed',
  cancelled_label_removed: 'label_removed',
  cancelled_unassigned: 'user_cancelled',
  cancelled_pr_closed: 'pr_closed',
  stalled: 'watchdog_stop',
  degenerate_output: 'watchdog_stop',
  looping: 'watchdog_stop',
  timed_out: 'timed_out',
  max_turns: 'max_turns',
  cost_cap_exceeded: 'cost_cap_stop',
};

/** The only code that makes a task or changes its state. Every method takes the caller's transaction. */
export class TaskWriter {
  private readonly listeners: TaskListener[] = [];

  constructor(
    private readonly queue: Queue,
    private readonly redactor: Redactor,
  ) {}

  onChange(listener: TaskListener): void {
    this.listeners.push(listener);
  }

  /** `position` is its place in the queue, where that is not the last. */
  async insert(trx: Database, values: NewRow, { message = 'Queued', position = 0 } = {}): Promise<TaskRow> {
    // A reserved task is a `pullwright run`, which names its repository itself.
    if (!values.reserved_for && (await isRemoved(trx, values.repository_id)))
      throw repositoryRemoved(values.repository);
    const uid = randomUUID();
    const row = await trx
      .insertInto('tasks')
      .values({
        ...values,
        uid,
        state: 'queued',
        created_at: Date.now(),
        lineage_root: values.lineage_root ?? uid,
        work_id: values.work_id ?? uid,
        serial_key: values.serial_key ?? uid,
      })
      .returningAll()
      .executeTakeFirstOrThrow();
    await this.record(trx, uid, 'task.queued', { message });
    const entry = { taskId: uid, position: position || row.id, serialKey: row.serial_key, readyAt: row.run_after };
    await this.queue.add(trx, { ...laneOfRow(row), ...entry });
    return row;
  }

  /** Gives nothing when the task has already ended: a terminal state and its reason never change. */
  async transition(
    trx: Database,
    id: string,
    state: TaskState,
    changes: RowChanges,
    data: { message: string } & Record<string, unknown>,
  ): Promise<TaskRow | undefined> {
    // The outcome of a task that completes comes with the changes.
    const outcome = state === 'failed' || state === 'cancelled' ? state : null;
    const row = await trx
      .updateTable('tasks')
      .set({ wait_reason: null, outcome, finished_at: isTerminal(state) ? Date.now() : null, ...changes, state })
      .where('uid', '=', id)
      .where('state', 'in', activeStates)
      .returningAll()
      .executeTakeFirst();
    if (!row) return undefined;
    if (isTerminal(state)) await countEnding(trx, row);
    const reason = row.terminal_reason;
    await this.record(trx, id, `task.${state}`, { ...data, ...(reason && { terminalReason: reason }) });
    if (reason && skipReasons[reason]) {
      await this.record(trx, id, 'replacement.skipped', {
        reason: skipReasons[reason],
        message: 'This ending is not repeated automatically',
      });
    }
    await this.announce(trx, row);
    return row;
  }

  async record(db: Database, id: string, type: string, data: Record<string, unknown>): Promise<void> {
    await db
      .insertInto('task_events')
      .values({ task_id: id, at: Date.now(), type, data: JSON.stringify(this.redactor.redactDeep(data)) })
      .execute();
  }

  async announce(trx: Database, row: TaskRow): Promise<void> {
    const task = toTask(row);
    for (const listener of this.listeners) await listener(trx, task);
  }
}
