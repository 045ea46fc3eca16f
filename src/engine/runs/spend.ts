import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelCall, Priced } from '../../adapters/gateway/index.js';
import { NO_TOKENS } from '../../contract/index.js';
import type { AgentRun } from './types.js';

export type Pricing = (call: ModelCall) => Promise<Priced>;

/** The room that a request waits for may be freed by a task on another machine. */
const RESERVE_RETRY_MS = 200;
/** A request's length does not show what the provider adds to it, such as a stored conversation or a linked file. */
const FIRST_REQUEST_INPUT_TOKENS = 200_000;

/** The likely cost of one request in flight. */
export interface Reservation {
  usd: number;
}

/** Prices a run's model calls, and reserves and charges them to its budget, one step at a time. */
export class Spend {
  private lastStep: Promise<unknown> = Promise.resolve();
  private lastInLine: Promise<unknown> = Promise.resolve();
  private readonly reservations = new Set<Reservation>();
  /** By model, the dearest answer so far. */
  private readonly dearest = new Map<string | null, number>();
  private toldOfCautiousPrice = false;

  constructor(
    private readonly run: Pick<AgentRun, 'budget' | 'record'>,
    private readonly price: Pricing,
  ) {}

  /**
   * Waits, in order of arrival, until the caps have room for the request. Gives a sentence instead once a cap is reached,
   * and null when `keepWaiting` says no.
   */
  reserve(likely: ModelCall, keepWaiting: () => boolean): Promise<Reservation | string | null> {
    const answer = this.lastInLine.then(async () => {
      for (; keepWaiting(); await sleep(RESERVE_RETRY_MS)) {
        const answer = await this.step(() => this.tryToReserve(likely));
        if (answer) return answer;
      }
      return null;
    });
    this.lastInLine = answer.catch(() => {});
    return answer;
  }

  charge(call: ModelCall, { reservation, byKey }: { reservation?: Reservation; byKey?: boolean } = {}): Promise<void> {
    return this.step(async () => {
      const { tokens, model } = call;
      const inputTokens = tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens;
      const { usd, cautious } = await this.price(call);
      if (reservation) this.reservations.delete(reservation);
      this.dearest.set(model, Math.max(usd, this.dearest.get(model) ?? 0));
      const estimated = usd > 0 && (cautious || call.estimated === true);
      const usage = { inputTokens, outputTokens: tokens.outputTokens, costUsd: usd, estimated };
      await this.run.budget.charge(usage, { heldUsd: this.heldUsd, byKey });
      if (cautious) await this.tellOfCautiousPrice(model);
    });
  }

  /** For a request that cost nothing after all. */
  async release(reservation: Reservation): Promise<void> {
    if (!this.reservations.has(reservation)) return;
    await this.step(async () => {
      this.reservations.delete(reservation);
      await this.run.budget.charge({ inputTokens: 0, outputTokens: 0, costUsd: 0 }, { heldUsd: this.heldUsd });
    });
  }

  /** A sentence naming the cap that has been reached, counting every charge so far. */
  exhausted(): Promise<string | null> {
    return this.step(() => this.run.budget.exhausted());
  }

  /** After one step has failed, all later ones reject: money that is not counted is not spent. */
  private step<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.lastStep.then(work);
    this.lastStep = result;
    return result;
  }

  private get heldUsd(): number {
    return [...this.reservations].reduce((sum, { usd }) => sum + usd, 0);
  }

  private async tryToReserve(likely: ModelCall): Promise<Reservation | string | null> {
    const { budget } = this.run;
    const message = await budget.exhausted();
    if (message) return message;
    const reservation = { usd: await this.likelyCost(likely) };
    if (reservation.usd === 0) return reservation;
    if (!(await budget.reserve(reservation.usd, this.heldUsd))) return null;
    this.reservations.add(reservation);
    return reservation;
  }

  private async likelyCost(likely: ModelCall): Promise<number> {
    const first = { ...NO_TOKENS, inputTokens: FIRST_REQUEST_INPUT_TOKENS, outputTokens: likely.tokens.outputTokens };
    const atLeast = this.dearest.get(likely.model) ?? (await this.price({ ...likely, tokens: first })).usd;
    return Math.max(atLeast, (await this.price(likely)).usd);
  }

  private async tellOfCautiousPrice(model: string | null): Promise<void> {
    if (this.toldOfCautiousPrice) return;
    this.toldOfCautiousPrice = true;
    const remedy = model ? 'give the real one in the setting model_prices' : 'choose a model for the agent';
    const message = `The price of ${model ?? "the CLI's default model"} is unknown, so it is counted at a cautious one; ${remedy}.`;
    await this.run.record('budget.estimated', { model, message });
  }
}
