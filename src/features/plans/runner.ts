import { isTransient, messageOf, PullwrightError } from '../../contract/index.js';
import { type Periodic, periodically } from '../../platform/async/index.js';
import { holdLease, inTransaction, releaseLease } from '../../platform/database/index.js';
import { advance } from './advance.js';
import { type PlanRow, updateWhile } from './rows.js';
import type { PlanParts } from './types.js';
import { plansVariables } from './variables.js';

const LOOK_FOR_DUE_MS = 1000;

/** Moves approved plans on. One process at a time has a plan, so two never create the same issue. */
export class Runner {
  private readonly intervalMs: number;
  private looking: Periodic | undefined;
  private readonly stopping = new AbortController();

  constructor(private readonly parts: PlanParts) {
    this.intervalMs = parts.environment.read(plansVariables).PLAN_POLL_INTERVAL_MS;
  }

  start(): void {
    const pauseMs = Math.min(this.intervalMs, LOOK_FOR_DUE_MS);
    this.looking = periodically('Running plans', pauseMs, this.parts.logger, () => this.lookAtDue());
  }

  trigger(): void {
    this.looking?.trigger();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.looking?.stop();
  }

  private due() {
    return this.parts.db
      .selectFrom('plans')
      .select('id')
      .where('status', 'in', ['running', 'paused'])
      .where('look_at', '<=', Date.now());
  }

  private async lookAtDue(): Promise<void> {
    const due = await this.due().orderBy('look_at').execute();
    for (const { id } of due) if (!this.stopping.signal.aborted) await this.lookAt(id);
  }

  private async lookAt(id: number): Promise<void> {
    const { db, claims, logger } = this.parts;
    const { workerId, leaseMs } = claims.claimant;
    const hold = () => holdLease(db, `plan:${id}`, workerId, leaseMs);
    if (!(await hold())) return;
    const renewing = periodically("Renewing a plan's lease", leaseMs / 4, logger, async () => void (await hold()));
    try {
      // Another process may have had its look since the list was read.
      if (!(await this.due().where('id', '=', id).executeTakeFirst())) return;
      const plan = await updateWhile(db, id, ['running', 'paused'], { look_at: Date.now() + this.intervalMs });
      if (plan) await this.moveOn(plan, async () => !this.stopping.signal.aborted && (await hold()));
    } finally {
      await renewing.stop();
      await releaseLease(db, `plan:${id}`, workerId);
    }
  }

  private async moveOn(plan: PlanRow, mayGoOn: () => Promise<boolean>): Promise<void> {
    const { db, logger } = this.parts;
    try {
      await advance(this.parts, plan, mayGoOn);
      if (plan.error) await updateWhile(db, plan.id, ['running', 'done'], { error: null });
    } catch (error) {
      logger[error instanceof PullwrightError ? 'warn' : 'error'](
        { err: error, plan: plan.id },
        'The plan cannot go on now',
      );
      await this.setBack(plan, error);
    }
  }

  /** A passing fault is tried again; anything else would only repeat, so the plan pauses and says why. */
  private setBack({ id, correlation_id, title, repository_id }: PlanRow, cause: unknown): Promise<void> {
    const { db, inbox, redactor } = this.parts;
    const error = redactor.redact(messageOf(cause));
    return inTransaction(db, async (trx) => {
      if (isTransient(cause) || !(cause instanceof PullwrightError) || cause.code === 'database_unavailable') {
        const delay = Math.max((isTransient(cause) && cause.retryAfterMs) || 0, this.intervalMs);
        await updateWhile(trx, id, ['running', 'paused'], { error, look_at: Date.now() + delay });
      } else if (await updateWhile(trx, id, ['running'], { error, status: 'paused' })) {
        await inbox.add(trx, {
          key: `plan:${correlation_id}:paused:${Date.now()}`,
          severity: 'error',
          title: `Plan paused: ${title}`,
          body: `${error} Then run \`pullwright plan resume ${id}\`.`,
          repositoryId: repository_id,
        });
      }
    });
  }
}
