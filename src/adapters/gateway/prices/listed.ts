import type { PriceOptions, Usage } from '@pydantic/genai-prices';
import type { TokenCounts } from '../../../contract/index.js';
import type { ModelCall } from '../types.js';
import { USD_PER_SEARCH } from './surcharges.js';

/** Claude Code's names for the newest model of a line. */
const ALIAS = /^(opus|sonnet|haiku|fable)(?:plan)?$/;

/** Names that a provider serves and the table lacks. */
const LISTED_AS = new Map([['mistral-vibe-cli-latest', 'mistral-medium-3-5']]);

/** The cost by the price table, or null if it has no price for the model. `name` is in lower case. */
export async function listedCost(name: string, { tokens, baseUrl, serviceTier }: ModelCall): Promise<number | null> {
  const { calcPrice, findProvider } = await import('@pydantic/genai-prices');
  const line = ALIAS.exec(name)?.[1];
  const newestOfLine = findProvider({ providerId: 'anthropic' })
    ?.models.filter(({ id }) => id.startsWith(`claude-${line}-`))
    .sort((a, b) => b.id.localeCompare(a.id, 'en', { numeric: true }))[0];
  const priceContext = serviceTier ? { service_tier: serviceTier } : undefined;
  for (const [id, seller] of readingsOf(newestOfLine?.id ?? LISTED_AS.get(name) ?? name, baseUrl)) {
    const price = calcPrice(usageOf(tokens), id, { ...seller, priceContext });
    // The table lists OpenRouter's free models without a price, and also some whose price it does not know.
    if (!price || (Object.keys(price.model_price).length === 0 && !price.model.id.endsWith(':free'))) continue;
    // It lacks the fee for a search on some models that can make one.
    const { web_searches_kcount: webFee, storage_searches_kcount: fileFee } = price.model_price;
    const unpriced = (webFee ? 0 : (tokens.webSearches ?? 0)) + (fileFee ? 0 : (tokens.fileSearches ?? 0));
    return price.total_price + unpriced * USD_PER_SEARCH;
  }
  return null;
}

/** Ids that the table may know, each with who sells it, the most exact first. */
function readingsOf(name: string, baseUrl: string | undefined): [string, PriceOptions][] {
  const parts = name.split('/');
  const id = parts.at(-1) ?? '';
  const readings: [string, PriceOptions][] = baseUrl ? [[name, { providerApiUrl: baseUrl }]] : [];
  // `openrouter/openai/gpt-5.5` is `openai/gpt-5.5` as sold by openrouter, or else `gpt-5.5` as sold by openai.
  for (let at = 1; at < parts.length; at++) readings.push([parts.slice(at).join('/'), { providerId: parts[at - 1] }]);
  if (id.endsWith(':free')) readings.push([name, { providerId: 'openrouter' }]);
  // Bedrock's ids are like `us.anthropic.claude-opus-5-5`, and Vertex's like `claude-opus-5-5@20260101`.
  if (/^([a-z-]+\.){1,2}[a-z]/.test(id)) readings.push([id, { providerId: 'aws' }]);
  if (id.includes('@')) readings.push([id, { providerId: 'google' }]);
  return [...readings, [id, {}]];
}

/** The table refuses a part that is larger than its whole, which a compatible server may well report. */
function usageOf(tokens: TokenCounts): Usage {
  const usage = {
    input_tokens: tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens,
    output_tokens: tokens.outputTokens,
    cache_read_tokens: tokens.cacheReadTokens,
    cache_write_tokens: tokens.cacheWriteTokens,
  };
  const optional = {
    cache_write_1h_tokens: Math.min(tokens.cacheWrite1hTokens ?? 0, tokens.cacheWriteTokens),
    input_audio_tokens: Math.min(tokens.audioInputTokens ?? 0, tokens.inputTokens),
    output_audio_tokens: Math.min(tokens.audioOutputTokens ?? 0, tokens.outputTokens),
    web_searches: tokens.webSearches,
    storage_searches: tokens.fileSearches,
  };
  // It also wants to be told how much of the audio was cached, where both are present.
  const overlap = optional.input_audio_tokens > 0 && { cache_audio_read_tokens: 0 };
  return { ...usage, ...overlap, ...Object.fromEntries(Object.entries(optional).filter(([, count]) => count)) };
}
