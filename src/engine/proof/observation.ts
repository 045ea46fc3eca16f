import type { CheckRun, ChecksRun, TestResult } from '../runs/index.js';

export interface ObservedCheck extends CheckRun {
  /** It failed, and its second run did not fail in the same way. */
  flaky: boolean;
  /** Those that failed in one of two runs and passed in the other. They count as passed. */
  flakyTests: TestResult[];
}

/** What the checks do on one set of files. Each failure in it was seen twice. */
export interface Observation {
  failedSetup: ObservedCheck | null;
  checks: ObservedCheck[];
}

export const testKey = ({ file, name }: TestResult) => `${file ?? ''}\0${name}`;

export const failedTests = (check: Pick<CheckRun, 'tests'> | undefined) =>
  check?.tests?.filter(({ status }) => status === 'failed') ?? [];

/** A script can swallow its runner's exit code, so a failed test counts by itself. */
export const hasFailed = (check: CheckRun) => check.exitCode !== 0 || failedTests(check).length > 0;

export const anyFailed = ({ failedSetup, checks }: ChecksRun) => failedSetup !== null || checks.some(hasFailed);

/** A time-out or a network fault says more about the moment than about the files. */
export const hasTransientFault = ({ failedSetup, checks }: ChecksRun) =>
  [failedSetup, ...checks].some((check) => check && hasFailed(check) && (check.timedOut || check.networkFault));

/**
 * Runs the checks, and after a failure runs them again, as far as the last one that failed. `run` must start from clean
 * files each time: a check that mends what it finds, as pre-commit does, would otherwise look flaky.
 */
export async function observe(
  commands: string[],
  run: (commands: string[]) => Promise<ChecksRun>,
): Promise<Observation> {
  let first = await run(commands);
  if (first.failedSetup) first = await run(commands);
  if (first.failedSetup || !anyFailed(first)) return seenOnce(first);

  const second = await run(commands.slice(0, first.checks.findLastIndex(hasFailed) + 1));
  if (second.failedSetup) return seenOnce({ ...first, checks: first.checks.map(unconfirmed) });
  const checks = first.checks.map((check, index) => {
    const again = second.checks[index];
    return again && hasFailed(check) ? seenTwice(check, again) : steady(check);
  });
  return { failedSetup: null, checks };
}

const steady = (check: CheckRun): ObservedCheck => ({ ...check, flaky: false, flakyTests: [] });

/** A setup that works one time and not the next has most likely lost its registry. */
const unconfirmed = (check: CheckRun): CheckRun => ({ ...check, networkFault: hasFailed(check) });

function seenOnce({ failedSetup, checks }: ChecksRun): Observation {
  return { failedSetup: failedSetup && steady(failedSetup), checks: checks.map(steady) };
}

function seenTwice(first: CheckRun, second: CheckRun): ObservedCheck {
  // The run that got further is the better witness.
  const isFirstFuller = hasFailed(second) && (first.tests?.length ?? 0) > (second.tests?.length ?? 0);
  const [witness, other] = isFirstFuller ? [first, second] : [second, first];
  const [failedHere, failedThere] = [failedKeys(witness), failedKeys(other)];
  const passedThere = new Set(other.tests?.filter(({ status }) => status === 'passed').map(testKey));

  const flakyTests: TestResult[] = [];
  const tests = witness.tests?.map((test): TestResult => {
    const key = testKey(test);
    const isFlaky =
      test.status === 'failed'
        ? passedThere.has(key) && !failedThere.has(key)
        : test.status === 'passed' && failedThere.has(key) && !failedHere.has(key);
    if (!isFlaky) return test;
    flakyTests.push(test);
    return { ...test, status: 'passed' };
  });
  const eachFailedOnce =
    failedHere.size > 0 &&
    failedThere.size > 0 &&
    !witness.timedOut &&
    failedTests({ tests: tests ?? null }).length === 0;
  return {
    ...witness,
    tests: tests ?? null,
    networkFault: first.networkFault || second.networkFault,
    flaky: !hasFailed(second) || eachFailedOnce,
    flakyTests,
  };
}

const failedKeys = (check: CheckRun) => new Set(failedTests(check).map(testKey));

/** Whether it fails for good, and not only now and then. */
export const failsSteadily = (check: ObservedCheck) => hasFailed(check) && !check.flaky;
