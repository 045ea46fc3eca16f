import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareTests } from '../../../src/engine/proof/compare.js';
import { declarationsIn } from '../../../src/engine/proof/declarations.js';
import { flakyKeys, judge, newTestsFailing, observe } from '../../../src/engine/proof/index.js';
import { isTestPath } from '../../../src/engine/proof/test-paths.js';
import { readTestSources } from '../../../src/engine/proof/test-sources.js';

const SEED = { seed: 12, numRuns: 300 };
const status = fc.constantFrom('passed', 'failed', 'skipped');
const result = (name: string, state: string, file = 'a.test.js') => ({ name, status: state, file, check: 0 });
const sourceOf = (titles: string[]) => titles.map((title) => `test('${title}', () => {\n  ${title}();\n});\n`).join('');
const names = (tests) => tests.map(({ name }) => name).sort();

/** What happens to one test: its status on each side, or null where that side lacks it. */
const fates = fc.array(fc.record({ base: fc.option(status), change: fc.option(status), moved: fc.boolean() }));

test('a file that kept every test from loading, and has none itself, is fixed and not removed', () => {
  const base = [{ ...result('conftest.py', 'failed', 'conftest.py'), isSuiteError: true }];
  expect(compareTests(base, [result('adds', 'passed')], readTestSources([]))).toMatchObject({
    fixed: base,
    removed: [],
  });
});

test('each test is sorted by its two results, wherever it has moved and in whatever order it ran', () => {
  fc.assert(
    fc.property(fates, (list) => {
      const tests = list.map((fate, index) => ({ ...fate, name: `case${index}` }));
      const base = tests.flatMap((one) => (one.base ? result(one.name, one.base) : []));
      const change = tests.flatMap(({ name, change, moved }) =>
        change ? result(name, change, moved ? 'b.test.js' : undefined) : [],
      );
      const sources = readTestSources([{ path: 'a', before: sourceOf(names(base)), after: sourceOf(names(change)) }]);
      const found = compareTests(base, change.toReversed(), sources);

      const those = (fits) => names(tests.filter(fits));
      const ran = (side) => side === 'passed' || side === 'failed';
      expect(Object.fromEntries(Object.entries(found).map(([kind, some]) => [kind, names(some)]))).toEqual({
        fixed: those((one) => one.base === 'failed' && one.change === 'passed'),
        newlyFailing: those((one) => one.base !== 'failed' && one.change === 'failed'),
        alreadyFailing: those((one) => one.base === 'failed' && one.change === 'failed'),
        removed: those((one) => ran(one.base) && !one.change),
        skipped: those((one) => ran(one.base) && one.change === 'skipped'),
        added: those((one) => !one.base && ran(one.change)),
      });
    }),
    SEED,
  );
});

test('with names that repeat, no failure is lost and no run differs from itself', () => {
  const run = fc.array(fc.tuple(fc.constantFrom('a', 'b'), status, fc.constantFrom('x', 'y')));
  const count = (tests, state) => tests.filter((one) => one.status === state).length;
  fc.assert(
    fc.property(run, run, (one, other) => {
      const [base, change] = [one, other].map((rows) => rows.map((row) => result(...row)));
      const { newlyFailing, alreadyFailing, removed, skipped } = compareTests(base, change, readTestSources([]));
      expect(newlyFailing.length + alreadyFailing.length).toBe(count(change, 'failed'));
      expect(alreadyFailing.length).toBeLessThanOrEqual(count(base, 'failed'));
      const accountedFor = count(change, 'passed') + newlyFailing.length + alreadyFailing.length;
      expect(accountedFor + removed.length + skipped.length).toBeGreaterThanOrEqual(count(base, 'passed'));

      const { alreadyFailing: _, ...differences } = compareTests(base, base.toReversed(), readTestSources([]));
      expect(Object.values(differences).flat()).toEqual([]);
    }),
    SEED,
  );
});

test('a new title is a rename only when it keeps the whole body', () => {
  const removedFor = (after: string) => {
    const sources = readTestSources([{ path: 'a', before: sourceOf(['old']), after }]);
    return names(compareTests([result('sum > old', 'passed')], [result('sum > new', 'passed')], sources).removed);
  };
  expect(removedFor("test('new', () => {\n  old();\n  more();\n});")).toEqual([]);
  expect(removedFor("test('new', () => {\n  other();\n});")).toEqual(['sum > old']);
});

test('a test counts as failed only when it fails twice', async () => {
  const run = (a: string, b: string) => ({
    failedSetup: null,
    checks: [{ command: 'test', exitCode: 1, tests: [result('a', a), result('b', b)] }],
  });
  const runs = [run('failed', 'failed'), run('failed', 'passed')];
  const [check] = (await observe(['test'], async () => runs.shift())).checks;
  expect(check).toMatchObject({ flaky: false, flakyTests: [{ name: 'b' }] });
  expect(check.tests.map((one) => one.status)).toEqual(['failed', 'passed']);
});

test('a check that fails twice is flaky only when a test explains each failure', async () => {
  const run = (a: string, b: string) => ({
    failedSetup: null,
    checks: [{ command: 'test', exitCode: 1, reportProblems: [], tests: [result('a', a), result('b', b)] }],
  });
  const observed = (...runs) => observe(['test'], async () => runs.shift());
  expect((await observed(run('passed', 'passed'), run('passed', 'failed'))).checks[0].flaky).toBe(false);

  const change = await observed(run('failed', 'passed'), run('passed', 'failed'));
  const survey = { sources: readTestSources([]) };
  const { concerns } = judge({ base: change, change, survey, knownFlaky: new Set(flakyKeys(change)), inferred: false });
  expect(concerns.map(({ kind }) => kind)).toEqual(['flaky']);
});

test('an old test that fails by chance on the base is not called a new one', () => {
  const run = (old: string) => ({ checks: [{ tests: [result('old', old), result('new', 'passed')] }] });
  const sources = readTestSources([{ path: 'a', before: sourceOf(['old']), after: sourceOf(['old', 'new']) }]);
  const runs = { base: { checks: [{ tests: [result('old', 'passed')] }] }, change: run('passed') };
  expect(newTestsFailing({ ...runs, withNewTests: run('failed') }, { sources })).toEqual([]);
});

test('tests are recognised in the common languages', () => {
  const tests = ['a/b_test.go', 'test_a.py', 'src/a.spec.ts', 'src/test/java/A.java', 'ParserTest.kt', 'spec/a.rb'];
  const others = [
    'latest.ts',
    'contest/a.py',
    'src/attest.rs',
    '.github/workflows/test.yml',
    'spec/openapi.yml',
    'src/main/java/KeySpec.java',
  ];
  expect([...tests, ...others].filter(isTestPath)).toEqual(tests);
  const source =
    'def test_one(self):\nfunc TestTwo(t *testing.T)\n#[test]\nfn three() {}\n@Test\n public void four() {}\nit "five" do';
  expect(declarationsIn(source).map(({ title }) => title)).toEqual(['test_one', 'TestTwo', 'three', 'four', 'five']);
});
