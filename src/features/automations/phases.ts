import { isTerminal, PullwrightError, type RunPhase, type RunState } from '../../contract/index.js';
import type { Task } from '../../engine/tasks/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { requireAccess, requireTools } from './checks.js';
import { notify } from './notices.js';
import { definitionOf, moveRun, phaseOf, type RunRow, tasksOfRun } from './rows.js';
import type { AutomationParts } from './types.js';

/** A task's own error may advise one. */
const NO_RETRY = 'For an automation, start a new run instead: its tasks cannot be retried.';

const afterReport = { dry_run: 'completed', preview: 'awaiting_approval', auto: 'report_ready' } as const;
const statesDuring: Record<RunPhase, RunState[]> = { report: ['queued', 'running'], action: ['acting'] };

/** A run as its tasks see it. */
export class Phases {
  constructor(private readonly parts: AutomationParts) {}

  /** What a task is to do. Throws if it may no longer. */
  async brief(task: Task) {
    const run = await this.runOf(this.parts.db, task);
    if (!run) {
      const remedy = 'its owner can start a new run under Automations';
      throw new PullwrightError('conflict', `A task of an automation runs only as part of its run; ${remedy}.`);
    }
    await requireAccess(this.parts, run.owner_id, task.repositoryId);
    return { run, phase: phaseOf(task), definition: definitionOf(run) };
  }

  /** The task may have moved to a fallback agent since it was made. */
  async requireTools(taskId: string): Promise<void> {
    const { agent, model } = await this.parts.tasks.get(taskId);
    await requireTools(this.parts, { agent: agent ?? '', model });
  }

  /** The reports on the task's repository, newest first: of its own run, or of those before it. */
  async reports({ repositoryId }: Task, run: RunRow, which: 'own' | { earlier: number }) {
    const rows = await this.parts.db
      .selectFrom('automation_runs as run')
      .innerJoin('tasks', 'tasks.correlation_id', 'run.correlation_id')
      .select(['tasks.summary', 'run.created_at'])
      .where('run.automation_id', '=', run.automation_id)
      .where('run.id', which === 'own' ? '=' : '<', run.id)
      .where('tasks.repository_id', '=', repositoryId)
      .where('tasks.input', '=', JSON.stringify({ phase: 'report' }))
      .where('tasks.answered', '=', 1)
      .orderBy('run.id', 'desc')
      .limit(which === 'own' ? 1 : which.earlier)
      .execute();
    return rows.map((row) => ({ at: new Date(row.created_at).toISOString(), text: row.summary ?? '' }));
  }

  /** In the transaction of each change to a task. */
  async noteStart(trx: Database, task: Task): Promise<void> {
    const run = task.state === 'preparing' && (await this.runOf(trx, task));
    if (run) await moveRun(trx, run.id, ['queued'], { state: 'running' });
  }

  /** Moves a run on whose present phase has ended. A phase succeeds only if every one of its tasks answered. */
  conclude(correlationId: string): Promise<void> {
    return inTransaction(this.parts.db, async (trx) => {
      const all = await tasksOfRun(this.parts.tasks, trx, { correlation_id: correlationId });
      const task = all.at(-1);
      const run = task && (await this.runOf(trx, task));
      if (!run) return;
      const phase = all.filter((each) => phaseOf(each) === phaseOf(task));
      if (phase.every(({ state }) => isTerminal(state))) await this.endPhase(trx, run, phase, task);
    });
  }

  private async endPhase(trx: Database, run: RunRow, phase: Task[], task: Task): Promise<void> {
    const unanswered = phase.find(({ state }) => state === 'failed') ?? phase.find(({ answered }) => !answered);
    if (unanswered) {
      const ending =
        unanswered.state === 'cancelled'
          ? ({ state: 'cancelled', reason: `Its task in ${unanswered.repository} was stopped.` } as const)
          : ({ state: 'failed', reason: `${unanswered.repository}: ${unanswered.error} ${NO_RETRY}` } as const);
      await moveRun(trx, run.id, [run.state], ending);
      return;
    }
    const concerns = phase.flatMap((each) => each.concerns.map(({ message }) => message));
    // A report with a concern, such as one made without its tools, is not acted on unseen.
    const autonomy = run.autonomy === 'auto' && concerns.length > 0 ? 'preview' : run.autonomy;
    const state = phaseOf(task) === 'action' ? 'completed' : afterReport[autonomy];
    const due_at = state === 'report_ready' ? Date.now() : null;
    const moved = await moveRun(trx, run.id, [run.state], {
      state,
      due_at,
      ...(concerns.length > 0 && { reason: concerns.join(' ') }),
    });
    if (moved) await notify(this.parts.inbox, trx, moved, task.repositoryId);
  }

  /** Undefined unless the task is of the phase that its run is in. */
  private async runOf(db: Database, task: Task): Promise<RunRow | undefined> {
    if (task.replacesTaskId) return undefined;
    return db
      .selectFrom('automation_runs')
      .selectAll()
      .where('correlation_id', '=', task.correlationId)
      .where('state', 'in', statesDuring[phaseOf(task)])
      .executeTakeFirst();
  }
}
