import type { Concern, ProvedCheck } from '../../contract/index.js';
import type { ChecksRun, TestResult } from '../runs/index.js';
import { compareTests } from './compare.js';
import { titleIn } from './declarations.js';
import { testsOf } from './judge.js';
import { failedTests, failsSteadily, type Observation, type ObservedCheck, testKey } from './observation.js';
import type { Survey } from './survey.js';
import { listed, listedTests } from './wording.js';

/** As c8, nyc, Jest, Vitest, node:test, coverage.py, pytest-cov, JaCoCo and SimpleCov put it. */
const COVERAGE_SHORTFALL =
  /ERROR: Coverage for|coverage threshold for|coverage does not meet|Coverage failure|Required test coverage of|Coverage checks have not been met|below the expected minimum coverage/;

const FAILURE = /assert|\bfail(s|ed|ure|ing)?\b|Error\b|\bnot ok\b|Traceback|\bexpected\b/i;

/** The base's tests cannot be expected to cover the change's new code. */
export function lacksOnlyCoverage(check: ObservedCheck): boolean {
  if (!failsSteadily(check) || failedTests(check).length > 0 || !COVERAGE_SHORTFALL.test(check.output)) return false;
  // A failed test lowers the coverage too. A table's rows name files, which may be called anything.
  const otherLines = check.output.split('\n').filter((line) => !COVERAGE_SHORTFALL.test(line) && !line.includes('|'));
  return check.tests !== null || !otherLines.some((line) => FAILURE.test(line));
}

interface Runs {
  base: Observation;
  change: Observation;
  /** The change's code, with tests and runner as the base has them. */
  restored: Observation;
}

/** What the base's own tests and runner find in the change's code, and the change's versions of them do not. */
export function judgeByBase(
  { base, change, restored }: Runs,
  survey: Survey,
  coverage: 'ignore_coverage' | 'count_coverage',
): Concern[] {
  const failing = failingTests({ base, change, restored }, survey);
  const commands = restored.failedSetup
    ? [restored.failedSetup.command]
    : restored.checks
        .filter((check, index) => {
          const onChange = change.checks[index];
          const isNews = onChange && !failsSteadily(onChange) && failsSteadily(check);
          return (
            isNews && failedTests(check).length === 0 && (coverage === 'count_coverage' || !lacksOnlyCoverage(check))
          );
        })
        .map(({ command }) => command);
  if (failing.length + commands.length === 0) return unreachedTests({ base, change, restored }, survey);

  const runnerFiles = [...survey.baseRunner.keys(), ...survey.addedHooks];
  const isEdited = ({ file }: TestResult) => file !== null && survey.editedTests.includes(file);
  const blamesTests = runnerFiles.length === 0 || (commands.length === 0 && failing.every(isEdited));
  const ownFiles = failing.filter(isEdited).flatMap(({ file }) => file ?? []);
  const files =
    blamesTests && failing.every(isEdited) && ownFiles.length > 0
      ? ownFiles
      : [...(blamesTests ? [] : runnerFiles), ...survey.editedTests];
  const names = [listedTests(failing), listed(commands)].filter(Boolean).join(', ');
  return [
    {
      kind: blamesTests ? 'tests_changed' : 'runner_changed',
      message: `With ${listed(files) || 'the tests'} as on the base, this change's code fails: ${names}.`,
    },
  ];
}

function failingTests({ base, change, restored }: Runs, survey: Survey): TestResult[] {
  const keysOf = (observation: Observation, status?: TestResult['status']) =>
    new Set(testsOf(observation).flatMap((test) => (!status || test.status === status ? testKey(test) : [])));
  const [onBase, failedOnChange] = [keysOf(base), keysOf(change, 'failed')];
  // A new test that could not be told from source is still there, and may lack its new helpers.
  const isNew = (test: TestResult) =>
    !onBase.has(testKey(test)) && test.file !== null && survey.addedFiles.has(test.file);
  return testsOf(restored).filter(
    (test) => test.status === 'failed' && !failedOnChange.has(testKey(test)) && !isNew(test),
  );
}

/** Code can also skip the base's tests or end their run early, while new tests of the same names stand in for them. */
function unreachedTests({ base, change, restored }: Runs, { sources }: Survey): Concern[] {
  if (restored.checks.some(failsSteadily)) return [];
  const onBase = testsOf(base, (check) => restored.checks[check]?.reportProblems.length === 0);
  const lostIn = (run: Observation) => {
    const { removed, skipped } = compareTests(onBase, testsOf(run), sources);
    return [...removed, ...skipped];
  };
  const known = new Set(lostIn(change).map(testKey));
  const names = listedTests(lostIn(restored).filter((test) => !known.has(testKey(test))));
  const message = `With the tests as on the base, this change's code skips or never reaches: ${names}.`;
  return names ? [{ kind: 'tests_removed', message }] : [];
}

/** Whether a test of the base is missing under its name and file, and a new file may have taken its place. */
export function mayHaveStandIns({ base, change }: Omit<Runs, 'restored'>, { baseTests }: Survey): boolean {
  const ran = new Set(testsOf(change).map(testKey));
  return baseTests.size > 0 && testsOf(base).some((test) => test.status === 'passed' && !ran.has(testKey(test)));
}

/** Whether the base's tests may have failed only because files were taken away from them, or have moved. */
export function mayBeOutOfPlace(runs: Runs, survey: Survey): boolean {
  if (!runs.restored.checks.some(failsSteadily)) return false;
  // Only single results can show that a test still runs in its new place.
  if (survey.hasMovedTests) return testsOf(runs.change).length > 0;
  const isEdited = ({ file, isSuiteError }: TestResult) => !isSuiteError && survey.editedTests.includes(file ?? '');
  return !failingTests(runs, survey).some(isEdited);
}

/** Whether nothing fails in `restored` that does not on the change. */
export const isNoWorse = ({ change, restored }: Omit<Runs, 'base'>) =>
  !restored.failedSetup &&
  restored.checks.every((check, index) => {
    const onChange = change.checks[index];
    return !failsSteadily(check) || lacksOnlyCoverage(check) || (onChange && failsSteadily(onChange));
  });

/** `restored` is a run with the survey's `failingExits`. Single results would have shown an early end by themselves. */
export function judgeExits({ change, restored }: Omit<Runs, 'base'>, { failingExits }: Survey): Concern[] {
  const commands = change.checks.flatMap((check, index) => {
    const spoilt = restored.checks[index];
    const getsThere = spoilt && !restored.failedSetup && failsSteadily(spoilt) && !lacksOnlyCoverage(spoilt);
    return check.tests === null && !failsSteadily(check) && getsThere ? check.command : [];
  });
  const message = `New code in ${listed([...failingExits.keys()])} ends the process as a success, and nothing but an exit code is known of: ${listed(commands)}.`;
  return commands.length > 0 ? [{ kind: 'runner_changed', message }] : [];
}

/** What the files alone show, for what no run can. */
export function judgeBySource(survey: Survey, checks: ProvedCheck[]): Concern[] {
  const hasResults = checks.some(({ tests, base }) => tests ?? base?.tests);
  const seesAll = checks.every(({ tests }) => tests !== null);
  const deleted = !hasResults ? survey.sources.deleted : seesAll ? [] : survey.deletedUnreported;
  const concern = (kind: Concern['kind'], lead: string, names: string[]) =>
    names.length > 0 ? [{ kind, message: `${lead}: ${listed(names)}.` }] : [];
  return [
    ...concern('runner_changed', 'Code now replaces or switches off assertions, in', survey.disarmAssertions),
    ...concern('runner_changed', 'Code now asks whether it is being tested, in', survey.detectRunner),
    ...concern('tests_removed', 'Tests of the base are deleted', deleted),
  ];
}

/** The files in which the change writes tests, and of which no result speaks, by the file's name or by a title. */
export function unreportedTests({ sources }: Survey, results: TestResult[]): string[] {
  const files = new Set(results.map(({ file }) => file));
  const titles = new Set(results.map(({ name }) => titleIn(name, sources.written)));
  return [...sources.writtenIn].flatMap(([path, own]) =>
    files.has(path) || own.some((title) => titles.has(title)) ? [] : path,
  );
}

/** The change's own tests that fail on the base's code, and pass on the change's. Null when none of them ran there. */
export function newTestsFailing(
  { base, change, withNewTests }: Omit<Runs, 'restored'> & { withNewTests: ChecksRun },
  survey: Survey,
): TestResult[] | null {
  const onBase = new Map(testsOf(base).map((test) => [testKey(test), test.status]));
  const passed = testsOf(change).filter(({ status }) => status === 'passed');
  const [passedKeys, passedFiles] = [new Set(passed.map(testKey)), new Set(passed.map(({ file }) => file))];
  const isOwn = (test: TestResult) => {
    if (onBase.get(testKey(test)) === 'failed') return false;
    if (test.isSuiteError) return test.file !== null && survey.newTests.has(test.file) && passedFiles.has(test.file);
    const isNew = !onBase.has(testKey(test));
    return (
      passedKeys.has(testKey(test)) &&
      (isNew || (test.status === 'failed' && titleIn(test.name, survey.sources.written) !== null))
    );
  };
  const own = testsOf(withNewTests).filter((test) => test.status !== 'skipped' && isOwn(test));
  return own.length > 0 ? own.filter(({ status }) => status === 'failed') : null;
}
