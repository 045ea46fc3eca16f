import type { TestResult } from '../runs/index.js';
import { titleIn } from './declarations.js';
import { testKey } from './observation.js';
import type { TestSources } from './test-sources.js';

/** A result, and the index of the check that gave it. */
export interface CheckedTest extends TestResult {
  check: number;
}

export interface Comparison {
  fixed: CheckedTest[];
  newlyFailing: CheckedTest[];
  alreadyFailing: CheckedTest[];
  /** As the base names them. */
  removed: CheckedTest[];
  skipped: CheckedTest[];
  /** They passed or failed on the change, and the base has no such test. */
  added: CheckedTest[];
}

type Key = (test: CheckedTest) => string | null;

/** Pairs each test of the base with the one that it has become, and sorts the pairs by what happened to them. */
export function compareTests(base: CheckedTest[], change: CheckedTest[], sources: TestSources): Comparison {
  const result: Comparison = { fixed: [], newlyFailing: [], alreadyFailing: [], removed: [], skipped: [], added: [] };
  let left = { base, change };
  for (const [baseKey, changeKey] of waysToPair(sources)) {
    // Names need not be unique, so those with the same result go together first.
    for (const keyed of [withStatus, (key: Key) => key]) {
      left = pair(left, keyed(baseKey), keyed(changeKey), (old, now) => {
        if (now.status === 'failed') (old.status === 'failed' ? result.alreadyFailing : result.newlyFailing).push(now);
        else if (now.status === 'skipped' && old.status !== 'skipped') result.skipped.push(now);
        else if (now.status === 'passed' && old.status === 'failed') result.fixed.push(now);
      });
    }
  }
  result.added = left.change.filter(({ status }) => status !== 'skipped');
  result.newlyFailing = [...result.newlyFailing, ...result.added.filter(({ status }) => status === 'failed')];
  // A file that did not load on the base has no entry of its own once it does: its tests appear instead.
  const filesWithNewTests = new Set(result.added.map(({ check, file }) => `${check}\0${file}`));
  const checksWithNewTests = new Set(result.added.map(({ check }) => check));
  // One that kept all tests from loading, such as `conftest.py`, need have none.
  const checksThatRan = new Set(base.flatMap(({ check, isSuiteError }) => (isSuiteError ? [] : check)));
  const nowLoads = ({ check, file }: CheckedTest) =>
    file === null || (!checksThatRan.has(check) && !sources.deleted.includes(file))
      ? checksWithNewTests.has(check)
      : filesWithNewTests.has(`${check}\0${file}`);
  for (const old of left.base) {
    if (old.status !== 'skipped') (old.isSuiteError && nowLoads(old) ? result.fixed : result.removed).push(old);
  }
  return result;
}

/** Surest first: a key for the base's tests, and one for the change's. */
function waysToPair({ before, after, renamed }: TestSources): [Key, Key][] {
  const same: Key = (test) => `${test.check}\0${testKey(test)}`;
  const ofOneTest =
    (key: Key): Key =>
    (test) =>
      test.isSuiteError ? null : key(test);
  const moved = ofOneTest(({ name }) => name);
  const oldTitle = ofOneTest(({ name }) => titleIn(name, before));
  const newTitle = ofOneTest(({ name }) => titleIn(name, after));
  // A computed name changes with its data. If that hides a failure, the run of the base's tests on the change shows it.
  const computed = (title: Key) => ofOneTest((test) => (title(test) === null ? `${test.check}\0${test.file}` : null));
  return [
    [same, same],
    [moved, moved],
    [oldTitle, newTitle],
    [(test) => renamed.get(oldTitle(test) ?? '') ?? null, newTitle],
    [computed(oldTitle), computed(newTitle)].map(onlyPassed) as [Key, Key],
  ];
}

const withStatus =
  (key: Key): Key =>
  (test) => {
    const value = key(test);
    return value === null ? null : `${test.status}\0${value}`;
  };

/** A guess must not turn a new failure into an old one, nor a dropped failure into a fix. */
const onlyPassed =
  (key: Key): Key =>
  (test) =>
    test.status === 'passed' ? key(test) : null;

/** Gives those that found no partner. */
function pair(
  { base, change }: { base: CheckedTest[]; change: CheckedTest[] },
  baseKey: Key,
  changeKey: Key,
  onPair: (old: CheckedTest, now: CheckedTest) => void,
) {
  const waiting = new Map<string, number[]>();
  for (const [index, test] of change.entries()) {
    const key = changeKey(test);
    if (key !== null && !waiting.get(key)?.push(index)) waiting.set(key, [index]);
  }
  const taken = new Set<number>();
  const unpaired = base.filter((old) => {
    const key = baseKey(old);
    const index = key === null ? undefined : waiting.get(key)?.pop();
    const now = index === undefined ? undefined : change[index];
    if (index === undefined || !now) return true;
    taken.add(index);
    onPair(old, now);
    return false;
  });
  return { base: unpaired, change: change.filter((_, index) => !taken.has(index)) };
}
