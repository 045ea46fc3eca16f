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
} from '../../contract/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { hasRoom, leasedTasks } from './capacity.js';
import { addToDay } from './days.js';
import { type RowChanges, type TaskRow, toTask } from './row.js';
import { addToDailySpend, hasRoomFor, remainingBudget, reservedByOthers, spentToday } from './spend.js';
import type { ReplacementCause, Task, WaitReason } from './types.js';
import type { TaskWriter } from './writer.js';

export const NO_LEASE = {
  lease_owner: null,
  lease_expires_at: null,
  orphan_seen_at: null,
  holds_capacity: 0,
  reserved_usd: 0,
};

/** What a worker learns about a task. They stay true, so they are kept even if it was cancelled meanwhile. */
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

export interface Wait {
  state: 'queued' | 'waiting';
  reason: WaitReason;
  until: number;
  message: string;
}

/** One worker's right to write one task. Every write throws `lease_lost` once another worker has taken it. */
export class TaskLease {
  task: Task;
  readonly fence: number;

  constructor(
    private readonly db: Database,
    private readonly writer: TaskWriter,
    private row: TaskRow,
  ) {
    this.task = toTask(row);
    this.fence = row.fence;
  }

  get workId(): string {
    return this.row.work_id;
  }

  get reserved(): boolean {
    return this.row.reserved_for !== null;
  }

  get setbacks(): number {
    return this.row.setbacks;
  }

  /** Null when no cap applies to a run billed that way. */
  remainingBudget(billing: Billing): number | null {
    return billing === 'subscription' && this.row.budget_source === 'instance' ? null : remainingBudget(this.row);
  }

  /** Runs the work in a transaction that only the holder can commit. */
  guarded<Result>(work: (trx: Database) => Promise<Result>): Promise<Result> {
    return inTransaction(this.db, async (trx) => {
      await this.write(trx, { fence: this.fence });
      return work(trx);
    });
  }

  record(type: string, data: Record<string, unknown>): Promise<void> {
    return this.guarded((trx) => this.writer.record(trx, this.task.id, type, data));
  }

  async learn(facts: Facts): Promise<void> {
    await this.guarded(async (trx) => {
      await this.write(trx, toChanges(facts));
      if (facts.commit || facts.pullRequest || facts.agent) await this.writer.announce(trx, this.row);
    });
  }

  /** Sets `usd` aside beside this task's `heldUsd`, if the day's limit has room beside what all tasks have set aside. */
  reserve(usd: number, heldUsd: number, dailyLimit: number): Promise<boolean> {
    return this.guarded(async (trx) => {
      const inFlight = heldUsd + (await reservedByOthers(trx, this.row.id));
      const granted = hasRoomFor(usd, inFlight, dailyLimit - (await spentToday(trx)));
      if (granted) await this.write(trx, { reserved_usd: heldUsd + usd });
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
        reserved_usd: heldUsd,
      });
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
      const need = {
        repository_id: this.row.repository_id,
        capacity_limit: limit,
        exclusive_account: exclusiveAccount,
      };
      const others = (await leasedTasks(trx)).filter((task) => task.id !== this.row.id);
      const granted = hasRoom(others, need);
      await this.write(trx, { ...need, holds_capacity: granted ? 1 : 0 });
      return granted;
    });
  }

  async releaseCapacity(): Promise<void> {
    if (this.row.holds_capacity === 0) return;
    await this.write(this.db, { holds_capacity: 0 });
    this.writer.wake(this.row);
  }

  /** Gives the task back, to be claimed again later. */
  park({ state, reason, until, message }: Wait, also?: (trx: Database) => Promise<void>): Promise<void> {
    return this.release(async (trx) => {
      await also?.(trx);
      if (isTerminal(this.row.state)) return;
      const changes = {
        wait_reason: reason,
        run_after: until,
        setbacks: reason === 'forge' ? this.row.setbacks + 1 : 0,
      };
      const isNews =
        this.row.state !== state ||
        this.row.wait_reason !== reason ||
        (reason === 'usage_limit' && until !== this.row.run_after);
      if (!isNews) return this.write(trx, changes);
      await this.transition(trx, state, changes, { message, reason, until: new Date(until).toISOString() });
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

  async release(last?: (trx: Database) => Promise<void>): Promise<void> {
    await this.guarded(async (trx) => {
      await last?.(trx);
      await this.write(trx, { ...NO_LEASE, fence: this.fence + 1 });
    });
    this.writer.wake(this.row);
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

  private async write(db: Database, changes: RowChanges): Promise<void> {
    const row = await db
      .updateTable('tasks')
      .set({ fence: this.fence, ...changes })
      .where('id', '=', this.row.id)
      .where('fence', '=', this.fence)
      .returningAll()
      .executeTakeFirst();
    if (!row) throw new PullwrightError('lease_lost', `Task ${this.task.id} was taken over by another worker.`);
    this.remember(row);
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
    proof: facts.proof && JSON.stringify(facts.proof),
    concerns: facts.concerns && JSON.stringify(facts.concerns),
    notes: facts.notes && JSON.stringify(facts.notes),
    budget_usd: facts.budget?.usd,
    budget_source: facts.budget?.source,
  };
}
