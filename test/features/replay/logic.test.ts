import { expect, test } from 'vitest';
import { withoutWebTools } from '../../../src/adapters/gateway/models/web-tools.js';
import { compareRuns, nameOf, Outcomes } from '../../../src/features/replay/outcomes.js';
import { requestFor } from '../../../src/features/replay/request.js';
import { chanceOfSplit, confidenceInterval } from '../../../src/features/replay/statistics.js';

test('each bound of the interval is where the score test starts to reject', () => {
  for (let trials = 1; trials <= 60; trials++) {
    for (let solved = 0; solved <= trials; solved++) {
      const { low, high } = confidenceInterval(solved, trials);
      const z = (bound) => (solved / trials - bound) / Math.sqrt((bound * (1 - bound)) / trials);
      expect(solved === 0 ? low : z(low) - 1.96).toBeCloseTo(0, 3);
      expect(solved === trials ? high - 1 : z(high) + 1.96).toBeCloseTo(0, 3);
    }
  }
});

test('the sign test agrees with counting every way that the commits could have fallen', () => {
  for (let count = 0; count <= 10; count++) {
    const wins = Array.from({ length: 2 ** count }, (_, bits) => bits.toString(2).replaceAll('0', '').length);
    for (let won = 0; won <= count; won++) {
      const asUneven = wins.filter((each) => Math.abs(2 * each - count) >= Math.abs(2 * won - count));
      expect(chanceOfSplit(won, count - won)).toBeCloseTo(asUneven.length / wins.length, 10);
    }
  }
});

const run = (exitCode, tests) =>
  new Outcomes({
    failedSetup: null,
    checks: [
      { exitCode, tests: tests && Object.entries(tests).map(([name, status]) => ({ name, file: null, status })) },
    ],
  });
const both = { old: 'passed', new: 'passed' };

test.for([
  ['a test that fails', [run(1, { old: 'passed', new: 'failed' })], [run(0, both)], ['new'], ['old']],
  ['tests that do not compile', [run(2, null)], [run(0, both)], ['old', 'new'], []],
  ['a test that never ran', [run(0, { old: 'passed' })], [run(0, both)], [], ['old']],
  ['a skipped test', [run(1, { old: 'failed', new: 'skipped' })], [run(1, { old: 'failed', new: 'passed' })], [], []],
  ['a flaky parent', [run(1, { new: 'failed' }), run(0, { new: 'passed' })], [run(0, { new: 'passed' })], [], []],
  ['a flaky commit', [run(1, { new: 'failed' })], [run(0, { new: 'passed' }), run(1, { new: 'failed' })], [], []],
  ['an exit code alone', [run(1, null)], [run(0, null)], ['make test'], []],
])('comparing runs: %s', ([, before, after, ...expected]) => {
  const { fixed, kept } = compareRuns(before, after);
  expect([fixed, kept].map((keys) => keys.map((key) => nameOf(key, ['make test'])))).toEqual(expected);
});

test.for([
  ['Round down\n\nFixes #7', '# Totals are off'],
  ['Round down (#8)', '# Totals are off'],
  ['Merge pull request #8 from ann/round', '# Totals are off'],
  ['Round down, as in #7', 'Round down, as in #7'],
  ['Round down\n\nFixes #8, closes #99', 'Round down'],
])('the request for %j', async ([message, expected]) => {
  const issues = { 7: { title: 'Totals are off', body: 'By a cent', pullNumber: null }, 8: { pullNumber: 8 } };
  const context = {
    mirror: { log: async () => [{ message }] },
    forge: { pullRequests: { get: async (number) => (number === 8 ? { body: 'Closes #7. Use floor.' } : null) } },
    tracker: { issue: async (key) => issues[key] ?? null },
  };
  const request = await requestFor(context, 'b', 'a');
  expect(request).toContain(expected);
  expect(request).not.toContain('floor');
});

test("a provider's tools for the web are dropped, and the agent's own stay", () => {
  const sent = (fields) => JSON.parse(String(withoutWebTools(Buffer.from(JSON.stringify(fields)))));
  const own = [{ type: 'function', name: 'web_search' }, { name: 'Bash' }];
  expect(sent({ tools: [...own, { type: 'web_search' }, { type: 'mcp' }], mcp_servers: [] })).toEqual({ tools: own });
  expect(sent({ model: 'm', tools: [{ type: 'web_fetch_20250910' }], tool_choice: {} })).toEqual({ model: 'm' });
});
