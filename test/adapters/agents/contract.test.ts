import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { priceOf } from '../../../src/adapters/gateway/index.js';
import { adaptersWith, endingOf, launchOf, ofType, parse, recorded, replay } from './support.js';

const adapters = adaptersWith();

test('every agent folder is in the registry', () => {
  const entries = readdirSync(join(import.meta.dirname, '../../../src/adapters/agents'), { withFileTypes: true });
  const folders = entries.filter((entry) => entry.isDirectory() && entry.name !== 'output').map(({ name }) => name);
  expect(folders.sort()).toEqual([...adapters.keys()].sort());
});

describe.each([...adapters])('%s', (type, adapter) => {
  const success = recorded(`${type}-success`);
  const endpoints = adapter.protocols.map((protocol) => ({
    protocol,
    baseUrl: 'http://127.0.0.1:9',
    token: 'run-token',
  }));

  test('hands over the whole prompt, the variables and the token, and none of them as an argument', async () => {
    const prompt = `the-prompt ${'x'.repeat(200_000)}`;
    const env = { OWN: 'own-value', OPENAI_BASE_URL: 'http://own-value' };
    for (const request of [{ prompt, endpoints, effort: 'High' }, { prompt }]) {
      const { command, driver, homeFiles } = launchOf(type, request, { env });
      const written = [];
      if (driver.cancel) await replay(driver, success.slice(0, 2), written);
      else driver.start({ write: (text) => written.push(text), end() {} });
      const sent = driver.cancel ? JSON.parse(written.at(-1)).params.prompt[0].text : written.join('');
      expect([sent, ...Object.values(homeFiles)]).toContain(prompt);
      expect(command.env.OWN).toBe('own-value');
      expect(command.argv.join(' ')).not.toMatch(/the-prompt|own-value|run-token/);
      expect(Object.keys(homeFiles).join('\n')).not.toMatch(/^(\/|\.\.|workspace)/m);
    }
    expect(Object.values(launchOf(type, { endpoints }).command.env).includes('run-token')).toBe(endpoints.length > 0);
  });

  test('has a day unless its variable says otherwise, and refuses a bad one', () => {
    const name = `${type.toUpperCase()}_TIMEOUT_MS`;
    expect(adapter.timeoutMs).toBe(86_400_000);
    expect(adaptersWith({ [name]: '5000' }).get(type)?.timeoutMs).toBe(5000);
    expect(() => adaptersWith({ [name]: '5 s' })).toThrow(name);
  });

  test.runIf(adapter.defaultModel)('lists its default model, and all its models have a price', async () => {
    expect(Object.keys(adapter.models)).toContain(adapter.defaultModel);
    for (const model of Object.keys(adapter.models)) {
      const tokens = { inputTokens: 1000, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };
      expect(await priceOf({ model: adapter.billedModel?.(model) ?? model, tokens }, {}), model).toEqual({
        usd: expect.toSatisfy((usd) => usd > 0),
        cautious: false,
      });
    }
  });

  test('reports a good run once, with its last words', async () => {
    const events = await parse(type, success);
    expect(ofType(events, 'result')).toEqual([
      { type: 'result', succeeded: true, summary: expect.stringMatching(/All done\.$/) },
    ]);
    expect(ofType(events, 'text').map(({ text }) => text.trim())).toEqual(['Writing the file.', 'All done.']);
    expect(ofType(events, 'error')).toEqual([]);
  });

  test.each([1, null])('does not call it a success when the exit status is %s', async (code) => {
    const events = await parse(type, success, code, ['it broke']);
    expect(endingOf(events)).toBe('other');
    expect(ofType(events, 'error')[0]?.message).toContain('it broke');
  });

  test.runIf(adapter.cli)('reports tool calls, and takes no output that stops short for a success', async () => {
    const events = await parse(type, success);
    expect(ofType(events, 'tool_start')).toMatchObject([{ input: expect.stringContaining('echo written') }]);
    expect(ofType(events, 'tool_end')).toMatchObject([{ output: expect.stringContaining('written'), failed: false }]);
    for (const length of success.keys()) {
      const cut = [...success.slice(0, length), success[length]?.slice(0, 30) ?? ''];
      expect(endingOf(await parse(type, cut))).toBe('other');
    }
  });

  test('takes talk about limits for talk', async () => {
    const talk = "API Error: 429. You've hit your usage limit, RESOURCE_EXHAUSTED; resets 1am (UTC). All done.";
    const lines = success.map((line) => line.replace('All done.', talk).replace('"written', `"${talk}`));
    expect(endingOf(await parse(type, lines))).toBe('succeeded');
    expect(endingOf(await parse(type, lines, 1))).toBe('other');
  });

  test('survives any output, and keeps only a bounded summary', async () => {
    const damaged = fc
      .tuple(fc.constantFrom(...success), fc.nat(20), fc.json({ maxDepth: 1 }))
      .map(([line, field, value]) => {
        let seen = 0;
        return line.replace(/(?<=":)("[^"\\]*"|\d+|\{[^{}]*\})/g, (found) => (seen++ === field ? value : found));
      });
    await fc.assert(
      fc.asyncProperty(fc.array(fc.oneof(damaged, fc.string(), fc.json())), async (lines) => {
        const events = await parse(type, lines, 0, lines);
        expect(ofType(events, 'result')).toHaveLength(1);
        const counts = ofType(events, 'usage').flatMap(({ tokens }) => Object.values(tokens));
        expect(counts.filter((count) => !(count >= 0))).toEqual([]);
      }),
      { numRuns: 40 },
    );
    const flood = await parse(
      type,
      success.map((line) => line.replace('All done.', 'word '.repeat(100_000))),
    );
    expect(ofType(flood, 'result')[0]?.summary.length).toBeLessThan(201_000);
  });
});
