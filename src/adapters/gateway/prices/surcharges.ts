import type { ModelCall } from '../types.js';

/** Anthropic's and OpenAI's fee, for a price that gives none. */
export const USD_PER_SEARCH = 0.01;
/** Above a large image of the highest quality, and a container of 16 GB. */
const USD_PER_UNPRICED_TOOL_USE = 0.5;
const FAST_MODE_FACTOR = 2;
const US_ONLY_FACTOR = 1.1;

/** Adds what providers bill above a model's rates, which the price table lacks. A free model stays free. */
export function withSurcharges(usd: number, { speed, region, tokens }: ModelCall): number {
  if (usd === 0) return 0;
  const factor = (speed === 'fast' ? FAST_MODE_FACTOR : 1) * (region === 'us' ? US_ONLY_FACTOR : 1);
  return usd * factor + (tokens.unpricedToolUses ?? 0) * USD_PER_UNPRICED_TOOL_USE;
}
