import {
  type AgentStatus,
  type Billing,
  type Charge,
  type Concern,
  isTerminal,
  outcomeOf,
  type Proof,
  PullwrightError,
  type TaskState,
  type TerminalReason,
  type Todo,
} from '../../contract/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { NEVER, type Queue, type QueueEntry } from '../queue/index.js';
import { addToDay } from './days.js';
import { laneOfRow, type RowChanges, type TaskRow, toTask } from './row.js';
import { addToDailySpend, hasRoomFor, remainingBudget, reservedByOthers, spentToday } from './spend.js';
import type { ReplacementCause, Task, WaitReason } from './types.js';
import type { TaskWriter } from './writer.js';

/** Waits after faults that are not the task's own. They count toward its retries. */
const FAULTS: WaitReason[] = ['forge', 'worker', 'connection'];

/** What a worker finds out about a task. They stay true, so they are kept even if it was cancelled meanwhile. */
export interface Facts {
  agent?: string;
  model?: string | null;
  billing?: Billing;
  baseBranch?: string;
  baseCommit?: string;
  branch?: string;
  commit?: string;
  pullRequest?: { number: number; url: string };
  serialKey?: string;
  summary?: string;
  todos?: Todo[];
  outsider?: string;
  proof?: Proof;
  concerns?: Concern[];
  notes?: string[];
  budget?: { usd: number; source: NonNullable<TaskRow['budget_source']> };
}

export interface Ending {
  state: 'completed' | 'failed' | 'cancelled';
  message: string;
  reason?: TerminalReason;
  error?: string;
  incomplete?: boolean;
  answered?: boolean;
  agentStatus?: AgentStatus;
  replacement?: ReplacementCause;
}

/** The task with the verdict that this ending gives it. Its state is left as it is. */
export function endedTask(task: Task, ending: Ending): Task {
  const { state, agentStatus, incomplete = false, answered = false, reason = null, error = null } = ending;
  const outcome = outcomeOf({ ...task, state, agentStatus, incomplete, answered });
  return { ...task, outcome, incomplete, answered, terminalReason: reason, error };
}

/** It ends at `until` or on its signal, whichever comes first. */
export interface Wait {
  state: 'queued' | 'waiting';
  reason: WaitReason;
  message: string;
  until?: number;
  /** By default, the reason. */
  signal?: string;
  /** Asked in the transaction that parks the task, so that a signal just before it is not missed. */
  isOver?(trx: Database): Promise<boolean>;
  /** Until that time, only this machine may take the task. */
  machine?: { id: string; until: number };
}

/** One worker's right to write one task. Every write throws `lease_lost` once another worker has taken it. */
export class TaskLease {
  task: Task;
  /** The fencing token. */
  readonly id: string;
  private readonly db: Database;
  private readonly writer: TaskWriter;
  private readonly queue: Queue;

  constructor(
    parts: { db: Database; writer: TaskWriter; queue: Queue },
    private row: TaskRow,
    private entry: QueueEntry,
  ) {
    ({ db: this.db, writer: this.writer, queue: this.queue } = parts);
    this.task = toTask(row);
    this.id = entry.lease_id ?? '';
  }

  get workId(): string {
    return this.row.work_id;
  }

  get reserved(): boolean {
    return this.row.reserved_for !== null;
  }

  get retries(): number {
    return this.entry.retries;
  }

  /** Whether it has just waited its time for another machine. */
  get waitedForMachine(): boolean {
    return this.entry.machine_until !== null;
  }

  /** Null when no cap applies to a run billed that way. */
  remainingBudget(billing: Billing): number | null {
    return billing === 'subscription' && this.row.budget_source === 'instance' ? null : remainingBudget(this.row);
  }

  /** Runs the work in a transaction that only the holder can commit. */
  guarded<Result>(work: (trx: Database) => Promise<Result>): Promise<Result> {
    return inTransaction(this.db, async (trx) => {
      const row = await trx
        .selectFrom('tasks')
        .selectAll()
        .where('id', '=', this.row.id)
        .where(
          'uid',
          'in',
          trx
            .selectFrom('task_queue')
            .select('task_id')
            .where((entry) => entry.and({ task_id: this.row.uid, lease_id: this.id })),
        )
        .executeTakeFirst();
      if (!row) throw new PullwrightError('lease_lost', `Task ${this.task.id} was taken over by another worker.`);
      this.remember(row);
      return work(trx);
    });
  }

  record(type: string, data: Record<string, unknown>): Promise<void> {
    return this.guarded((trx) => this.writer.record(trx, this.task.id, type, data));
  }

  async update(facts: Facts): Promise<void> {
    await this.guarded(async (trx) => {
      await this.write(trx, toChanges(facts));
      if (facts.serialKey) await this.joinSeries(trx, facts.serialKey);
      if (facts.commit || facts.pullRequest || facts.agent) await this.writer.announce(trx, this.row);
    });
  }

  /** Sets `usd` aside beside this task's `heldUsd`, if the day's limit has room beside what all tasks have set aside. */
  reserve(usd: number, heldUsd: number, dailyLimit: number): Promise<boolean> {
    return this.guarded(async (trx) => {
      const inFlight = heldUsd + (await reservedByOthers(trx, this.row.uid));
      const granted = hasRoomFor(usd, inFlight, dailyLimit - (await spentToday(trx)));
      if (granted) await this.updateEntry(trx, { reserved_usd: heldUsd + usd });
      return granted;
    });
  }

  /** `heldUsd` is what stays set aside for the requests that are still in flight. */
  async charge(usage: Charge, billing: Billing, heldUsd = 0): Promise<void> {
    const cost = usage.costUsd ?? 0;
    const billed = billing === 'subscription' ? 0 : cost;
    await this.guarded(async (trx) => {
      if (usage.costUsd === null && !this.row.cost_unknown) {
        await addToDay(trx, this.row.repository_id, { unmetered_tasks: 1 });
      }
      await this.write(trx, {
        input_tokens: this.row.input_tokens + Math.round(usage.inputTokens),
        output_tokens: this.row.output_tokens + Math.round(usage.outputTokens),
        cost_usd: this.row.cost_usd + cost,
        billed_usd: this.row.billed_usd + billed,
        cost_unknown: usage.costUsd === null ? 1 : this.row.cost_unknown,
        cost_estimated: usage.estimated ? 1 : this.row.cost_estimated,
      });
      if (heldUsd !== this.entry.reserved_usd) await this.updateEntry(trx, { reserved_usd: heldUsd });
      if (billed <= 0) return;
      await addToDailySpend(trx, billed);
      await addToDay(trx, this.row.repository_id, {
        billed_usd: billed,
        ...(usage.estimated && { estimated_usd: billed }),
      });
    });
  }

  /** False when the task has ended, and the worker must stop. */
  advance(state: TaskState, message: string, facts: Facts = {}): Promise<boolean> {
    return this.guarded(async (trx) => {
      if (this.row.state === state) {
        await this.write(trx, toChanges(facts));
        return true;
      }
      return this.transition(
        trx,
        state,
        { ...toChanges(facts), started_at: this.row.started_at ?? Date.now() },
        { message },
      );
    });
  }

  /** False when the repository is full or the login is in use; the need is remembered for the next claim. */
  takeCapacity(limit: number | null, exclusiveAccount: string | null): Promise<boolean> {
    return this.guarded(async (trx) => {
      this.entry = await this.queue.takeCapacity(trx, this.entry, { limit, exclusiveAccount });
      return this.entry.holds_capacity === 1;
    });
  }

  async releaseCapacity(): Promise<void> {
    if (this.entry.holds_capacity === 0) return;
    await this.guarded((trx) => this.updateEntry(trx, { holds_capacity: 0 }));
    this.queue.notify();
  }

  /** Gives the task back, to be claimed again later. */
  park(wait: Wait, also?: (trx: Database) => Promise<void>): Promise<void> {
    const { state, reason, until, message } = wait;
    return this.guarded(async (trx) => {
      await also?.(trx);
      if (isTerminal(this.row.state)) return this.leaveQueue(trx);
      const changes = { wait_reason: reason, run_after: until ?? 0 };
      const isNews =
        this.row.state !== state ||
        this.row.wait_reason !== reason ||
        (reason === 'usage_limit' && until !== this.row.run_after);
      const resumes = until === undefined ? null : new Date(until).toISOString();
      if (isNews) await this.transition(trx, state, changes, { message, reason, until: resumes });
      else await this.write(trx, changes);

      const need = { limit: this.entry.capacity_limit, exclusiveAccount: this.entry.exclusive_account };
      const machineId = wait.machine?.id ?? null;
      await this.queue.giveBack(trx, this.entry, {
        readyAt: (await wait.isOver?.(trx)) ? 0 : (until ?? NEVER),
        signal: wait.signal ?? reason,
        retries: FAULTS.includes(reason) ? this.entry.retries + 1 : 0,
        lane: { ...laneOfRow(this.row), machineId, capacity: reason === 'capacity' ? need : null },
        machineUntil: wait.machine?.until ?? null,
      });
    });
  }

  /** A task that was cancelled meanwhile stays so. `also` joins the transaction. */
  end(ending: Ending, also?: (trx: Database) => Promise<void>): Promise<void> {
    return this.release(async (trx) => {
      const changes = {
        outcome: endedTask(this.task, ending).outcome,
        terminal_reason: ending.reason ?? null,
        error: ending.error ?? null,
        incomplete: ending.incomplete ? 1 : 0,
        answered: ending.answered ? 1 : 0,
        pending_replacement: ending.replacement ?? null,
      };
      await also?.(trx);
      await this.transition(trx, ending.state, changes, { message: ending.message });
    });
  }

  /** Lets go of the task as it is. */
  release(last?: (trx: Database) => Promise<void>): Promise<void> {
    return this.guarded(async (trx) => {
      await last?.(trx);
      await this.leaveQueue(trx);
    });
  }

  private leaveQueue(trx: Database): Promise<void> {
    const { state, pending_replacement } = this.row;
    if (isTerminal(state) && !pending_replacement) return this.queue.remove(trx, this.entry);
    // Until its replacement is decided on, it keeps the tasks behind it waiting.
    const readyAt = pending_replacement ? NEVER : 0;
    const delay = { readyAt, signal: null, retries: this.entry.retries, machineUntil: null };
    return this.queue.giveBack(trx, this.entry, { ...delay, lane: laneOfRow(this.row) });
  }

  private async joinSeries(trx: Database, serialKey: string): Promise<void> {
    const earlier = this.entry.serial_key;
    await this.updateEntry(trx, { serial_key: serialKey });
    for (const key of new Set([earlier, serialKey])) await this.queue.keepInOrder(trx, key);
  }

  private async updateEntry(trx: Database, changes: Partial<QueueEntry>): Promise<void> {
    this.entry = await this.queue.update(trx, this.row.uid, changes);
  }

  private async transition(
    trx: Database,
    state: TaskState,
    changes: RowChanges,
    data: Parameters<TaskWriter['transition']>[4],
  ) {
    if (isTerminal(this.row.state)) return false;
    const row = await this.writer.transition(trx, this.task.id, state, changes, data);
    if (row) this.remember(row);
    return row !== undefined;
  }

  /** Only inside `guarded`. */
  private async write(trx: Database, changes: RowChanges): Promise<void> {
    if (Object.values(changes).every((value) => value === undefined)) return;
    const row = trx.updateTable('tasks').where('id', '=', this.row.id);
    this.remember(await row.set(changes).returningAll().executeTakeFirstOrThrow());
  }

  private remember(row: TaskRow): void {
    this.row = row;
    this.task = toTask(row);
  }
}

function toChanges(facts: Facts): RowChanges {
  return {
    agent: facts.agent,
    model: facts.model,
    billing: facts.billing,
    base_branch: facts.baseBranch,
    base_commit: facts.baseCommit,
    branch: facts.branch,
    commit_id: facts.commit,
    pull_number: facts.pullRequest?.number,
    pull_url: facts.pullRequest?.url,
    serial_key: facts.serialKey,
    summary: facts.summary?.replaceAll('\0', ''),
    todos: facts.todos && JSON.stringify(facts.todos),
    outsider: facts.outsider,
    proof: facts.proof && JSON.stringify(facts.proof),
    concerns: facts.concerns && JSON.stringify(facts.concerns),
    notes: facts.notes && JSON.stringify(facts.notes),
    budget_usd: facts.budget?.usd,
    budget_source: facts.budget?.source,
  };
}
