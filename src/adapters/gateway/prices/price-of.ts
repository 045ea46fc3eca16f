import type { TokenCounts } from '../../../contract/index.js';
import type { ModelCall, ModelPrice } from '../types.js';
import { cautiousPrice } from './cautious.js';
import { listedCost } from './listed.js';
import { USD_PER_SEARCH, withSurcharges } from './surcharges.js';

/** The ratio of Anthropic's rates, which a `ModelPrice` does not give. */
const CACHE_WRITE_1H_FACTOR = 2;

export interface Priced {
  usd: number;
  /** The model has no known price, and was counted at a cautious one. */
  cautious: boolean;
}

/** In order: the setting `model_prices`, the price table, and a cautious price. */
export async function priceOf(call: ModelCall, overrides: Record<string, ModelPrice>): Promise<Priced> {
  // `[1m]` is how Claude Code asks for a long context.
  const names = [call.model, call.servedModel].flatMap(
    (name) =>
      name
        ?.trim()
        .toLowerCase()
        .replace(/\[\w+\]$/, '') || [],
  );
  for (const name of names) {
    const override = findOverride(name, overrides);
    const usd = override ? costAt(override, call.tokens) : await listedCost(name, call);
    if (usd !== null) return { usd: withSurcharges(usd, call), cautious: false };
  }
  const { price, hasFamily } = await cautiousPrice(names);
  if (call.selfHosted && !hasFamily) return { usd: 0, cautious: false };
  return { usd: withSurcharges(costAt(price, call.tokens), call), cautious: true };
}

/** A CLI drops the provider's prefix before it calls the model, so an override matches with or without one. */
function findOverride(model: string, overrides: Record<string, ModelPrice>): ModelPrice | undefined {
  const named = Object.entries(overrides).map(([name, price]) => ({
    name: name.toLowerCase().replace(/\[\w+\]$/, ''),
    price,
  }));
  const parts = model.split('/');
  const exact = parts.flatMap((_, index) => named.filter(({ name }) => name === parts.slice(index).join('/')));
  return (exact[0] ?? named.find(({ name }) => name.endsWith(`/${model}`)))?.price;
}

function costAt(price: ModelPrice, tokens: TokenCounts): number {
  const { cacheWrite1hTokens = 0, webSearches = 0, fileSearches = 0 } = tokens;
  const cacheWrite = price.cacheWrite ?? price.input;
  const microDollars =
    tokens.inputTokens * price.input +
    tokens.outputTokens * price.output +
    tokens.cacheReadTokens * (price.cacheRead ?? price.input) +
    tokens.cacheWriteTokens * cacheWrite +
    cacheWrite1hTokens * Math.max(0, CACHE_WRITE_1H_FACTOR * price.input - cacheWrite);
  const isFree = price.input + price.output === 0;
  return microDollars / 1_000_000 + (isFree ? 0 : (webSearches + fileSearches) * USD_PER_SEARCH);
}
