import { expect, test } from 'vitest';
import { priceOf } from '../../src/gateway/index.js';

const tokens = { inputTokens: 1000, outputTokens: 100, cacheReadTokens: 10_000, cacheWriteTokens: 2000 };

test.each([
  'claude-sonnet-4-6',
  'Anthropic/Claude-Sonnet-4-6',
  'openrouter/anthropic/claude-sonnet-4.6',
  'proxy/claude-sonnet-4-6',
])('prices each kind of token of %s', async (model) => {
  expect(await priceOf(model, tokens, {})).toBeCloseTo((1000 * 3 + 100 * 15 + 10_000 * 0.3 + 2000 * 3.75) / 1e6, 9);
});

test("a provider's prefix changes nothing", async () => {
  expect(await priceOf('gpt-5.5', tokens, {})).toBeGreaterThan(0);
  expect(await priceOf('openai/gpt-5.5', tokens, {})).toBe(await priceOf('gpt-5.5', tokens, {}));
});

test.each(['my-model', 'ollama/llama3', '', '/', 'constructor'])('%j has no known price', async (model) => {
  expect(await priceOf(model, tokens, {})).toBeNull();
});

test('an override wins, with or without a prefix, and prices cached tokens as input by default', async () => {
  const price = { input: 1, output: 10, cacheRead: 0 };
  expect(await priceOf('openai/gpt-5.5', tokens, { 'GPT-5.5': price })).toBeCloseTo(0.004, 9);
  expect(await priceOf('llama3', tokens, { 'ollama/llama3': { input: 0, output: 0 } })).toBe(0);
  expect(await priceOf('a/m', tokens, { m: { input: 0, output: 0 }, 'a/m': price })).toBeCloseTo(0.004, 9);
});
