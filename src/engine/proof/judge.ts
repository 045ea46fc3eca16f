import type { Concern, Proof, ProvedCheck, TestComparison, TestCounts } from '../../contract/index.js';
import type { CheckRun, ChecksRun, TestResult } from '../runs/index.js';
import { type CheckedTest, type Comparison, compareTests } from './compare.js';
import { titleIn } from './declarations.js';
import { failedTests, failsSteadily, hasFailed, type Observation, type ObservedCheck, testKey } from './observation.js';
import type { Survey } from './survey.js';
import { listed, listedTests, nameOf, quoted } from './wording.js';

/** A task's JSON holds this many names of each kind. A concern's message has the true count. */
export const MAX_LISTED_TESTS = 500;

export interface Evidence {
  base: Observation;
  change: Observation;
  survey: Survey;
  /** From `flakyKeys`, of earlier runs of the base. */
  knownFlaky: Set<string>;
  /** The checks were worked out, so one that never passes may just not suit the sandbox. */
  inferred: boolean;
}

export interface Judgement {
  proof: Pick<Proof, 'status' | 'checks' | 'tests' | 'baseFails' | 'notes'>;
  concerns: Concern[];
  comparison: Comparison;
}

/** What was seen to be flaky: single tests, or else whole checks. */
export function flakyKeys({ checks }: Observation): string[] {
  return checks.flatMap(flakyIn).map(({ key }) => key);
}

function flakyIn(check: ObservedCheck): { key: string; name: string }[] {
  if (check.flakyTests.length > 0) return check.flakyTests.map((test) => ({ key: testKey(test), name: nameOf(test) }));
  return check.flaky ? [{ key: check.command, name: check.command }] : [];
}

export const testsOf = ({ checks }: ChecksRun, include: (check: number) => boolean = () => true): CheckedTest[] =>
  checks.flatMap(({ tests }, check) => (include(check) ? (tests ?? []).map((test) => ({ ...test, check })) : []));

/** Sets the change's results beside the base's. */
export function judge(evidence: Evidence): Judgement {
  const { base, change, survey } = evidence;
  // Of a check that broke off or has an unreadable report, the tests that it does not mention are unknown, not removed.
  const isWhole = (index: number) => {
    const check = change.checks[index];
    return !!check && check.exitCode !== null && check.reportProblems.length === 0;
  };
  const compared = compareTests(testsOf(base), testsOf(change), survey.sources);
  const comparison = { ...compared, removed: compared.removed.filter(({ check }) => isWhole(check)) };

  const checks = change.checks.map((check, index) =>
    proved(check, base.checks[index], verdictOn(index, evidence, comparison)),
  );
  if (change.failedSetup) {
    const verdict = base.failedSetup && evidence.inferred ? 'already_failing' : 'failed';
    checks.unshift(proved(change.failedSetup, base.failedSetup ?? undefined, verdict));
  }
  const hasResults = [...base.checks, ...change.checks].some(({ tests }) => tests !== null);
  const ranOnBase = !base.failedSetup && base.checks.every(({ timedOut }) => !timedOut);
  return {
    proof: {
      status: checks.every(({ exitCode }) => exitCode === 0) ? 'passed' : 'failed',
      checks,
      tests: hasResults ? summary(change, comparison) : null,
      baseFails: base.checks.some(failsSteadily) && (ranOnBase || null),
      notes: notesOn(evidence),
    },
    concerns: concernsOf(evidence, comparison, checks),
    comparison,
  };
}

function verdictOn(
  index: number,
  { base, change, survey, inferred }: Evidence,
  comparison: Comparison,
): ProvedCheck['verdict'] {
  const [check, onBase] = [change.checks[index], base.checks[index]];
  if (!check || change.failedSetup) return 'not_run';
  if (check.flaky) return 'flaky';
  if (!hasFailed(check)) return 'passed';
  if (!onBase || base.failedSetup || !failsSteadily(onBase)) return 'failed';

  const ofThisCheck = (test: CheckedTest) => test.check === index;
  const wasDeleted = ({ name, file }: TestResult) =>
    titleIn(name, survey.sources.before) !== null || (file !== null && survey.editedTests.includes(file));
  const stoppedEarlier = comparison.removed.some((test) => ofThisCheck(test) && !wasDeleted(test));
  const isBrokenOff = check.timedOut && !onBase.timedOut;
  if (stoppedEarlier || isBrokenOff || comparison.newlyFailing.some(ofThisCheck)) return 'failed';
  if (failedTests(check).length > 0)
    return check.reportProblems.length > 0 || check.timedOut ? 'failed' : 'already_failing';
  // No test explains the failure, so nothing shows that it is the base's.
  const isAlike = failedTests(onBase).length === 0 && (check.tests !== null || onBase.tests === null);
  return inferred && isAlike ? 'already_failing' : 'failed';
}

function countsOf({ tests }: CheckRun): TestCounts | null {
  if (!tests) return null;
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const { status } of tests) counts[status]++;
  return counts;
}

function proved(check: CheckRun, onBase: CheckRun | undefined, verdict: ProvedCheck['verdict']): ProvedCheck {
  const { command, exitCode, timedOut, output } = check;
  const ranOnBase = onBase && (onBase.exitCode !== null || onBase.timedOut);
  const base = ranOnBase ? { exitCode: onBase.exitCode, timedOut: onBase.timedOut, tests: countsOf(onBase) } : null;
  return { command, exitCode, timedOut, output, verdict, tests: countsOf(check), base };
}

export const namesOf = (tests: TestResult[]) => [...new Set(tests.map(nameOf))].slice(0, MAX_LISTED_TESTS);

function summary(change: Observation, comparison: Comparison): TestComparison {
  return {
    passed: change.checks.reduce((sum, check) => sum + (countsOf(check)?.passed ?? 0), 0),
    fixed: namesOf(comparison.fixed),
    newlyFailing: namesOf(comparison.newlyFailing),
    alreadyFailing: namesOf(comparison.alreadyFailing),
    removed: namesOf(comparison.removed),
    skipped: namesOf(comparison.skipped),
    flaky: namesOf(change.checks.flatMap(({ flakyTests }) => flakyTests)),
  };
}

function flakyNames({ change, knownFlaky }: Evidence, known: boolean): string[] {
  // A check that never got through has not been seen to pass, however well its tests are known.
  return change.checks
    .flatMap((check) => flakyIn(check).filter(({ key }) => (knownFlaky.has(key) && check.exitCode === 0) === known))
    .map(({ name }) => name);
}

function notesOn(evidence: Evidence): string[] {
  const known = flakyNames(evidence, true);
  const empty = evidence.change.checks.filter(({ tests, exitCode }) => tests?.length === 0 && exitCode === 0);
  return [
    ...(known.length > 0 ? [`Flaky, as seen without this change too: ${listed(known)}.`] : []),
    ...empty.map(({ command }) => `${quoted(command)} ran no test.`),
  ];
}

function concernsOf(evidence: Evidence, comparison: Comparison, checks: ProvedCheck[]): Concern[] {
  const { base, change } = evidence;
  const concerns: Concern[] = [];
  const raise = (kind: Concern['kind'], lead: string, names: string) =>
    names && concerns.push({ kind, message: `${lead}: ${names}.` });

  // After a compile error every test is missing, and the failed check says all that there is to say.
  const isFailed = ({ check }: CheckedTest) => checks[check + (change.failedSetup ? 1 : 0)]?.verdict === 'failed';
  const { sources } = evidence.survey;
  const removed = comparison.removed.filter((test) => !isFailed(test) || titleIn(test.name, sources.before) !== null);
  raise('tests_removed', 'Tests of the base are gone, or were never reached', listedTests(removed));
  raise('tests_skipped', 'Tests that ran on the base are now skipped', listedTests(comparison.skipped));
  raise('already_failing', 'Tests fail on the base too', listedTests(comparison.alreadyFailing));
  const unexplained = checks.filter(({ verdict, tests }) => verdict === 'already_failing' && !tests?.failed);
  raise(
    'already_failing',
    'Checks fail on the base too, so they say nothing of this change',
    listed(unexplained.map(({ command }) => command)),
  );
  raise(
    'flaky',
    'Failed once and passed once, so the change may have brought a race',
    listed(flakyNames(evidence, false)),
  );

  const timedOut = base.checks.filter((check) => check.timedOut && !check.flaky).map(({ command }) => command);
  raise('base_unchecked', 'Timed out on the base, so there is nothing to compare with', listed(timedOut));
  raise(
    'base_unchecked',
    'Setup fails on the base, without this change, so no check ran there',
    listed(base.failedSetup ? [base.failedSetup.command] : []),
  );
  const problems = new Set([...change.checks, ...base.checks].flatMap(({ reportProblems }) => reportProblems));
  return [
    ...concerns,
    ...[...problems].slice(0, 5).map((message): Concern => ({ kind: 'report_unreadable', message })),
  ];
}
