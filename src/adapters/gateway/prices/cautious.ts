import type { ModelInfo } from '@pydantic/genai-prices';
import type { ModelPrice } from '../types.js';

/** For a model of no family. */
const DEFAULT_PRICE: ModelPrice = { input: 15, output: 75, cacheRead: 1.5, cacheWrite: 18.75 };
const USUAL_CACHE_READ_SHARE = 0.1;

/** `name` tells a model of the family; `peers` are those of the vendor's listed models that it is priced by. */
const FAMILIES = [
  { vendor: 'anthropic', name: /claude|\b(opus|sonnet|haiku|fable)\b/, peers: /^claude-/ },
  { vendor: 'openai', name: /(^|\/)o\d/, peers: /^o\d/ },
  { vendor: 'openai', name: /\b(chat)?gpt-(?!oss)|\bcodex\b/, peers: /^gpt-([5-9]|\d\d)/ },
  { vendor: 'google', name: /gemini/, peers: /^gemini-/ },
  { vendor: 'x-ai', name: /grok/, peers: /^grok-/ },
  // With a tag, as in `devstral:24b`, it is a local server's copy of the open weights.
  { vendor: 'mistral', name: /\b(mi|code|dev|magi|mini)stral[^:]*$/, peers: /stral/ },
];

/** For a model that the table lacks: each rate is the highest in its family. `names` are in lower case. */
export async function cautiousPrice(names: string[]): Promise<{ price: ModelPrice; hasFamily: boolean }> {
  const family = FAMILIES.find(({ name }) => names.some((model) => name.test(model)));
  if (!family) return { price: DEFAULT_PRICE, hasFamily: false };
  const { findProvider } = await import('@pydantic/genai-prices');
  const peers = findProvider({ providerId: family.vendor })?.models.filter(({ id }) => family.peers.test(id)) ?? [];
  const highest = (rate: string) => Math.max(0, ...peers.flatMap((model) => ratesOf(model, rate))) || undefined;
  const input = highest('input_mtok') ?? DEFAULT_PRICE.input;
  const output = highest('output_mtok') ?? DEFAULT_PRICE.output;
  const cacheWrite = Math.max(input, highest('cache_write_mtok') ?? 0);
  // The dearest model may have no cache, and so no rate for it.
  const cacheRead = Math.max(input * USUAL_CACHE_READ_SHARE, highest('cache_read_mtok') ?? 0);
  return { price: { input, output, cacheRead, cacheWrite }, hasFamily: true };
}

function ratesOf({ prices }: ModelInfo, rate: string): number[] {
  const periods = Array.isArray(prices) ? prices.map((period) => period.prices) : [prices];
  return periods.map(({ [rate]: price = 0 }) => (typeof price === 'number' ? price : price.base));
}
