import fc from 'fast-check';
import { expect, test } from 'vitest';
import { priceOf } from '../../../src/adapters/gateway/index.js';
import { NO_TOKENS } from '../../../src/contract/index.js';

const tokens = { inputTokens: 1000, outputTokens: 100, cacheReadTokens: 10_000, cacheWriteTokens: 2000 };
const at = (input, output, cacheRead, cacheWrite) =>
  expect.closeTo((1000 * input + 100 * output + 10_000 * cacheRead + 2000 * cacheWrite) / 1e6, 9);
const price = (model, call = {}, overrides = {}) => priceOf({ model, tokens, ...call }, overrides);

test.each([
  ['claude-sonnet-4-6', at(3, 15, 0.3, 3.75)],
  ['Anthropic/Claude-Sonnet-4-6', at(3, 15, 0.3, 3.75)],
  ['openrouter/anthropic/claude-sonnet-4.6', at(3, 15, 0.3, 3.75)],
  ['proxy/claude-sonnet-4-6', at(3, 15, 0.3, 3.75)],
  ['claude-opus-5-5[1m]', at(4, 20, 0.2, 5)],
  ['claude-opus-5-5@20260101', at(4, 20, 0.2, 5)],
  ['opus', at(4, 20, 0.2, 5)],
  ['opus[1m]', at(4, 20, 0.2, 5)],
  ['us.anthropic.claude-opus-5-5', at(4.4, 22, 0.22, 5.5)],
  ['bedrock/global.anthropic.claude-opus-5-5-v1:0', at(4, 20, 0.2, 5)],
  ['openai/gpt-5.5', at(5, 30, 0.5, 5)],
  ['meta-llama/llama-3.3-70b-instruct:free', 0],
])('prices each kind of token of %s', async (model, usd) => {
  expect(await price(model)).toEqual({ usd, cautious: false });
});

test.each([
  ['claude-opus-5-5', { cacheWriteTokens: 100_000, cacheWrite1hTokens: 100_000 }, {}, 0.8],
  ['claude-opus-5-5', { webSearches: 8 }, {}, 0.08],
  ['gpt-6.1-sol', { fileSearches: 2 }, {}, 0.005],
  ['gpt-5.3-codex', { webSearches: 8 }, {}, 0.08],
  ['claude-opus-5', { outputTokens: 1000 }, { speed: 'fast' }, 0.05],
  ['claude-opus-5', { outputTokens: 1000 }, { speed: 'standard', region: 'us' }, 0.0275],
  ['gpt-5.5', { outputTokens: 1000, unpricedToolUses: 2 }, {}, 1.03],
  ['gpt-6.1-sol', { inputTokens: 1000 }, { serviceTier: 'priority' }, 0.004],
  ['llama-3.3-70b-versatile', { inputTokens: 1000 }, { baseUrl: 'https://api.groq.com/openai/v1' }, 0.00059],
  ['alias', { inputTokens: 1000 }, { servedModel: 'claude-opus-5-5', selfHosted: true }, 0.004],
])('%s with %j and %j costs $%d', async (model, counts, call, usd) => {
  const priced = await price(model, { ...call, tokens: { ...NO_TOKENS, ...counts } });
  expect(priced).toEqual({ usd: expect.closeTo(usd, 9), cautious: false });
});

test.each(['my-model', 'ollama/llama3', 'made-up-free', '', '/', 'constructor', null])(
  '%j has the default price, or none where the agent hosts it',
  async (model) => {
    expect(await price(model)).toEqual({ usd: at(15, 75, 1.5, 18.75), cautious: true });
    expect(await price(model, { selfHosted: true })).toEqual({ usd: 0, cautious: false });
  },
);

test.each([
  ['claude-opus-99', ['claude-opus-4-1', 'claude-fable-5-1']],
  ['gpt-99-nova', ['gpt-6-astra', 'gpt-5.5']],
  ['gemini-99-ultra', ['gemini-4-argon']],
  ['mistral-huge-99', ['mistral-medium-3-5', 'mistral-large-4']],
])('%s costs no less than its family, wherever it is served', async (model, family) => {
  const { usd, cautious } = await price(model, { selfHosted: true });
  expect(cautious).toBe(true);
  for (const known of family) expect(usd + 1e-9).toBeGreaterThan((await price(known)).usd);
});

test('an override wins, with or without a prefix, and prices cached tokens as input by default', async () => {
  const own = { input: 1, output: 10, cacheRead: 0 };
  const free = { input: 0, output: 0 };
  expect((await price('openai/gpt-5.5', {}, { 'GPT-5.5': own })).usd).toBeCloseTo(0.004, 9);
  expect(await price('claude-opus-99', {}, { 'proxy/claude-opus-99': free })).toEqual({ usd: 0, cautious: false });
  expect((await price('a/m', {}, { m: free, 'a/m': own })).usd).toBeCloseTo(0.004, 9);
});

test('whatever counts a server reports have a price', async () => {
  const optional = ['cacheWrite1hTokens', 'audioInputTokens', 'audioOutputTokens', 'webSearches', 'fileSearches'];
  const counts = fc.record(
    Object.fromEntries([...Object.keys(tokens), ...optional].map((name) => [name, fc.nat(400_000)])),
  );
  const models = fc.constantFrom(
    'claude-opus-5-5',
    'gpt-6.1-sol',
    'gpt-audio',
    'gpt-realtime',
    'gemini-2.5-flash',
    'unknown',
  );
  const property = fc.asyncProperty(models, counts, async (model, tokens) => {
    expect((await price(model, { tokens })).usd).toBeGreaterThanOrEqual(0);
  });
  await fc.assert(property, { seed: 1 });
});
