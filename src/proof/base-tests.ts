import type { Concern, ProvedCheck } from '../model/index.js';
import type { ChecksRun, TestResult } from '../runs/index.js';
import { titleIn } from './declarations.js';
import { testsOf } from './judge.js';
import { failedTests, failsSteadily, type Observation, type ObservedCheck, testKey } from './observation.js';
import type { Survey } from './survey.js';
import { listed, listedTests } from './wording.js';

/** As c8, nyc, Jest, Vitest, node:test, coverage.py, pytest-cov, JaCoCo and SimpleCov put it. */
const COVERAGE_SHORTFALL =
  /ERROR: Coverage for|coverage threshold for|coverage does not meet|Coverage failure|Required test coverage of|Coverage checks have not been met|below the expected minimum coverage/;

/** The base's tests cannot be expected to cover the change's new code. */
export const lacksOnlyCoverage = (check: ObservedCheck) =>
  failsSteadily(check) && failedTests(check).length === 0 && COVERAGE_SHORTFALL.test(check.output);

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
  if (failing.length + commands.length === 0) return [];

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
      message: `With ${listed(files)} as on the base, this change's code fails: ${names}.`,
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
  const failing = testsOf(restored).filter(
    (test) => test.status === 'failed' && !failedOnChange.has(testKey(test)) && !isNew(test),
  );
  if (failing.length > 0 || restored.checks.some(failsSteadily)) return failing;

  // Code can also end the base's run early, without a failure.
  const [reached, passedOnChange] = [keysOf(restored), keysOf(change, 'passed')];
  const hasWholeReport = (check: number) => restored.checks[check]?.reportProblems.length === 0;
  return testsOf(base, hasWholeReport).filter(
    (test) => passedOnChange.has(testKey(test)) && !reached.has(testKey(test)),
  );
}

/** What the files alone show, for what no run can. */
export function judgeBySource(survey: Survey, checks: ProvedCheck[]): Concern[] {
  const hasResults = checks.some(({ tests, base }) => tests ?? base?.tests);
  const concern = (kind: Concern['kind'], lead: string, names: string[]) =>
    names.length > 0 ? [{ kind, message: `${lead}: ${listed(names)}.` }] : [];
  return [
    ...concern('runner_changed', 'Code now replaces or switches off assertions, in', survey.disarmAssertions),
    ...concern(
      'runner_changed',
      'Code now ends its process as a success, and only exit codes are known, in',
      hasResults || checks.length === 0 ? [] : survey.forceSuccess,
    ),
    ...concern('runner_changed', 'Code now asks whether it is being tested, in', survey.detectRunner),
    ...concern('tests_removed', 'Tests of the base are deleted', hasResults ? [] : survey.sources.deleted),
  ];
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
      (isNew || (test.status === 'failed' && titleIn(test.name, survey.sources.after) !== null))
    );
  };
  const own = testsOf(withNewTests).filter((test) => test.status !== 'skipped' && isOwn(test));
  return own.length > 0 ? own.filter(({ status }) => status === 'failed') : null;
}
