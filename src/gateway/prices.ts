import type { TokenCounts } from '../model/index.js';
import type { ModelPrice } from './types.js';

/** The cost in US dollars, or null when the model's price is unknown. */
export async function priceOf(
  model: string,
  tokens: TokenCounts,
  overrides: Record<string, ModelPrice>,
): Promise<number | null> {
  const parts = model.trim().toLowerCase().split('/');
  // `openrouter/openai/gpt-5.5`, then `openai/gpt-5.5` as sold by openrouter, then `gpt-5.5` as sold by openai.
  const readings = parts.map((_, index) => ({ id: parts.slice(index).join('/'), providerId: parts[index - 1] }));
  const override = findOverride(readings, overrides);
  if (override) return costAt(override, tokens);

  const { calcPrice } = await import('@pydantic/genai-prices');
  const usage = {
    input_tokens: tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens,
    output_tokens: tokens.outputTokens,
    cache_read_tokens: tokens.cacheReadTokens,
    cache_write_tokens: tokens.cacheWriteTokens,
  };
  const bySeller = readings.filter((reading) => reading.providerId);
  for (const { id, providerId } of [...bySeller, { id: parts.at(-1) ?? '', providerId: undefined }]) {
    const price = calcPrice(usage, id, { providerId });
    // The table lists some models without any price.
    if (price && Object.keys(price.model_price).length > 0) return price.total_price;
  }
  return null;
}

/** A CLI drops the provider's prefix before it calls the model, so an override matches with or without one. */
function findOverride(readings: { id: string }[], overrides: Record<string, ModelPrice>): ModelPrice | undefined {
  const named = Object.entries(overrides).map(([name, price]) => ({ name: name.toLowerCase(), price }));
  const exact = readings.flatMap(({ id }) => named.filter(({ name }) => name === id));
  return (exact[0] ?? named.find(({ name }) => name.endsWith(`/${readings[0]?.id}`)))?.price;
}

function costAt(price: ModelPrice, tokens: TokenCounts): number {
  const microDollars =
    tokens.inputTokens * price.input +
    tokens.outputTokens * price.output +
    tokens.cacheReadTokens * (price.cacheRead ?? price.input) +
    tokens.cacheWriteTokens * (price.cacheWrite ?? price.input);
  return microDollars / 1_000_000;
}
