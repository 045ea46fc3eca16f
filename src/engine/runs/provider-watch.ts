import type { ModelActivity } from '../../adapters/gateway/index.js';
import type { AgentEvent } from '../../contract/index.js';
import type { RunEnding } from './types.js';

/** A limit that lifts sooner is left to the CLI's own retries. */
const MAX_WAIT_IN_RUN_MS = 60_000;
const MAX_RATE_REFUSALS = 4;
const RETRY_PATIENCE_MS = 20_000;
/** For a CLI that reported its end to exit by itself. */
const EXIT_PATIENCE_MS = 3000;

const OUT_OF_TOKENS = /^(max_(output_)?tokens|length)$/i;

const NEVER = Number.POSITIVE_INFINITY;

type Refusal = Extract<ModelActivity, { type: 'refused' }>;
type LimitEvent = Extract<AgentEvent, { type: 'limit' }>;
type ErrorEvent = Extract<AgentEvent, { type: 'error' }>;

/**
 * Follows how the provider answers, as the gateway and the CLI tell it. Some CLIs retry a refusal for minutes, and
 * some hang on one, so this also says when waiting has no point. Times are epoch milliseconds.
 */
export class ProviderWatch {
  private refusal: Refusal | null = null;
  private limit: LimitEvent | null = null;
  private error: ErrorEvent | null = null;
  private cutShort: string | undefined;
  private rateRefusals = 0;
  /** After a rate limit, when the CLI should have tried again. */
  private retryDueAt = NEVER;
  private giveUpAt = NEVER;

  constructor(private readonly now: () => number) {}

  model(activity: ModelActivity): void {
    if (activity.type === 'answered') this.cutShort = activity.cutShort;
    if (activity.type === 'refused') this.refused(activity);
    else if (activity.type === 'answered') this.recovered();
    else this.retryDueAt = NEVER;
  }

  event(event: AgentEvent): void {
    if (event.type === 'limit') {
      this.limit = { ...event, resetsAt: event.resetsAt ?? this.limit?.resetsAt ?? null };
      this.giveUpIn(EXIT_PATIENCE_MS);
    } else if (event.type === 'error' && event.fatal) {
      this.error ??= event;
      if (event.cause === 'credentials' || event.cause === 'credit') this.giveUpIn(EXIT_PATIENCE_MS);
    }
  }

  /** Whether the CLI has said that it failed. */
  get failed(): boolean {
    return this.limit !== null || this.error !== null;
  }

  get hopeless(): boolean {
    return this.now() >= Math.min(this.giveUpAt, this.retryDueAt);
  }

  /** What the CLI itself gave as the reason of its failure. */
  get fatalError(): ErrorEvent | null {
    return this.error;
  }

  /** The ending of a run whose last answer the provider blocked or cut. */
  cutEnding(alias: string): RunEnding | null {
    if (!this.cutShort) return null;
    if (OUT_OF_TOKENS.test(this.cutShort)) {
      return {
        kind: 'interrupted',
        reason: 'max_turns',
        message: `The agent ${alias} reached its model's limit of tokens.`,
      };
    }
    const message = `The provider of the agent ${alias} stopped its last answer (${this.cutShort}); reword the task, or choose another model.`;
    return { kind: 'failed', cause: 'agent', message };
  }

  /** The ending of a run that did not finish, if the provider is why. */
  ending(alias: string): RunEnding | null {
    const status = this.refusal?.status;
    const cause = this.error?.cause;
    if (this.refusal?.outOfCredit || cause === 'credit') {
      const message = `The account of the agent ${alias} has no credit left at its provider; add credit there.`;
      return { kind: 'failed', cause: 'credit', message };
    }
    if (this.limit || status === 429) {
      const resetsAt = this.limit?.resetsAt ?? this.refusal?.resetsAt ?? null;
      return { kind: 'usage_limit', resetsAt, message: this.limit?.message ?? 'The provider answered 429.' };
    }
    const seen = status ? `HTTP ${status}` : 'it could not be reached';
    const detail = this.error && cause !== 'other' ? this.error.message : seen;
    if (cause === 'credentials' || status === 401 || status === 403) {
      const message = `The provider refused the credentials of the agent ${alias} (${detail}); replace its key or log it in again.`;
      return { kind: 'failed', cause: 'credentials', message };
    }
    if (cause === 'transient' || status === null || status === 408 || (status ?? 0) >= 500) {
      const message = `The provider of the agent ${alias} failed (${detail}); try again when it has recovered.`;
      return { kind: 'failed', cause: 'provider_transient', message };
    }
    return null;
  }

  private refused(refusal: Refusal): void {
    this.refusal = refusal;
    this.cutShort = undefined;
    this.retryDueAt = NEVER;
    if (refusal.status === 401 || refusal.outOfCredit) this.giveUpIn(EXIT_PATIENCE_MS);
    else if (refusal.status === 429) this.rateLimited(Math.max(0, (refusal.resetsAt ?? 0) - this.now()));
  }

  private rateLimited(waitMs: number): void {
    if (++this.rateRefusals >= MAX_RATE_REFUSALS || waitMs > MAX_WAIT_IN_RUN_MS) {
      this.giveUpIn(EXIT_PATIENCE_MS);
    } else {
      this.retryDueAt = this.now() + waitMs + RETRY_PATIENCE_MS;
    }
  }

  private recovered(): void {
    this.refusal = null;
    this.rateRefusals = 0;
    this.retryDueAt = NEVER;
    if (!this.failed) this.giveUpAt = NEVER;
  }

  private giveUpIn(ms: number): void {
    this.giveUpAt = Math.min(this.giveUpAt, this.now() + ms);
  }
}
