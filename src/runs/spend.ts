import type { TokenCounts } from '../model/index.js';
import type { AgentRun } from './types.js';

/** Null when the model's price is unknown. */
export type Pricing = (model: string, tokens: TokenCounts) => Promise<number | null>;

/** Prices a run's tokens and charges them to its budget, one charge at a time. */
export class Spend {
  private charged: Promise<void> = Promise.resolve();
  private warned = false;

  constructor(
    private readonly run: Pick<AgentRun, 'budget' | 'record'>,
    private readonly price: Pricing,
  ) {}

  /** After one charge has failed, this and `exhausted` always reject: money that is not counted is not spent. */
  charge(model: string | null, tokens: TokenCounts): Promise<void> {
    this.charged = this.charged.then(() => this.store(model, tokens));
    return this.charged;
  }

  /** A sentence naming the cap that has been reached, counting every charge so far. */
  async exhausted(): Promise<string | null> {
    await this.charged;
    return this.run.budget.exhausted();
  }

  private async store(model: string | null, tokens: TokenCounts): Promise<void> {
    const { budget, record } = this.run;
    const inputTokens = tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens;
    if (inputTokens + tokens.outputTokens === 0) return;
    const costUsd = model ? await this.price(model, tokens) : null;
    await budget.charge({ inputTokens, outputTokens: tokens.outputTokens, costUsd });
    if (costUsd !== null || !budget.capped || this.warned) return;
    this.warned = true;
    const remedy = model ? 'add it to the setting model_prices' : 'choose a model for the agent';
    const message = `The price of ${model ?? "the CLI's default model"} is unknown, so the spend cap cannot be enforced; ${remedy}.`;
    await record('budget.unenforceable', { model, message });
  }
}
