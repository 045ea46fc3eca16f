import { type ChangeEvidence, outcomeNames, outcomeOfChange } from './outcome.js';
import { hasNewFailure, type Proof, type ProvedCheck, type TestCounts } from './proof.js';

// A proof in words, the same on a pull request, in the UI and at a terminal. Backticks mark names; nothing else is markup.

type Change = ChangeEvidence & { proof: Proof };

const MAX_NAMED = 5;

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;
const name = (text: string) => `\`${text.replaceAll('`', "'")}\``;

function named(names: string[]): string {
  const more = names.length - MAX_NAMED;
  return names.slice(0, MAX_NAMED).map(name).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** The one line of verdict. `unchecked` is a `done` that nothing has tested. */
export function proofVerdict(change: Change) {
  const { proof, concerns } = change;
  const outcome = outcomeOfChange(change);
  const checks = checksSentence(proof);
  if (outcome === 'done' && proof.status === 'none') {
    return { kind: 'unchecked' as const, title: 'Not checked', detail: whyUnchecked(proof) };
  }
  const detail = {
    done: checks,
    checks_failed: checks,
    needs_review: `${checks} A person should look at ${counted(concerns.length, 'concern')}.`,
    incomplete: `Work remains. ${checks}`,
  }[outcome];
  return { kind: outcome, title: outcome === 'done' ? 'Passed' : outcomeNames[outcome], detail };
}

function checksSentence(proof: Proof): string {
  const { status, tests, checks } = proof;
  if (status === 'none') return `The change was not checked. ${whyUnchecked(proof)}`;
  if (tests && tests.newlyFailing.length > 0) return `Newly failing: ${named(tests.newlyFailing)}.`;
  if (hasNewFailure(proof)) {
    return `Failing: ${named(checks.filter(({ verdict }) => verdict === 'failed').map(({ command }) => command))}.`;
  }
  if (status === 'failed') return 'A check fails, but no failure is new.';
  if (tests?.passed === 0) return 'The checks pass, but no test did.';
  return tests ? `The checks pass, with ${counted(tests.passed, 'passing test')}.` : 'The checks pass.';
}

function whyUnchecked({ inferred }: Proof): string {
  if (!inferred) return "The base branch's `.propr/workflow.yml` lists no checks under `validation`.";
  const cause =
    inferred.leftOut.length > 0
      ? 'those worked out from its files had to be left out'
      : 'none could be worked out from its files';
  return `The repository lists no checks, and ${cause}; add them under \`validation\` in \`.propr/workflow.yml\`.`;
}

function countsText({ passed, failed, skipped }: TestCounts): string {
  const parts = [failed > 0 && `${failed} failed`, `${passed} passed`, skipped > 0 && `${skipped} skipped`];
  return parts.filter(Boolean).join(', ');
}

/** How one run of a check ended: a cell of the table. */
export function runText(run: ProvedCheck['base']): string {
  if (run?.timedOut) return 'timed out';
  if (!run || run.exitCode === null) return 'not run';
  if (!run.tests) return run.exitCode === 0 ? 'passed' : `failed (exit ${run.exitCode})`;
  const isExplained = run.exitCode === 0 || run.tests.failed > 0;
  return isExplained ? countsText(run.tests) : `failed (exit ${run.exitCode}); ${countsText(run.tests)}`;
}

/** How a check is marked. One that passes with fewer tests, where tests were dropped, is not shown as good. */
export function checkTone({ verdict, tests, base }: ProvedCheck, proof: Proof) {
  const hasDropped = proof.tests !== null && proof.tests.removed.length + proof.tests.skipped.length > 0;
  const isWeaker = tests && base?.tests && (tests.passed < base.tests.passed || tests.skipped > base.tests.skipped);
  const tones = {
    passed: hasDropped && isWeaker ? 'warning' : 'success',
    flaky: 'warning',
    already_failing: 'warning',
    failed: 'danger',
    not_run: 'neutral',
  } as const;
  return tones[verdict];
}

export function changeRunText(check: ProvedCheck): string {
  const remark = {
    flaky: ', on a second run',
    already_failing: ', as on the base',
    passed: '',
    failed: '',
    not_run: '',
  };
  return runText(check) + remark[check.verdict];
}

/** The tests whose result differs from the base's or deserves a look, worst first. Empty groups are left out. */
export function testGroups({ tests, deletedTests, failingOnBase }: Proof): { label: string; names: string[] }[] {
  const groups = {
    'Newly failing': tests?.newlyFailing,
    'Gone or never reached': tests?.removed,
    'Newly skipped': tests?.skipped,
    Flaky: tests?.flaky,
    'Already failing': tests?.alreadyFailing,
    // With single results, the comparison knows a removed test from one that only moved.
    'Deleted tests': tests ? [] : deletedTests,
    Fixed: tests?.fixed,
    'New, and failing on the base': failingOnBase,
  };
  return Object.entries(groups).flatMap(([label, names]) => (names?.length ? { label, names } : []));
}

/** What else a reviewer should know, none of it a reason for concern. */
export function proofRemarks(proof: Proof): string[] {
  const { checks, repairRounds, baseFails, testsFailOnBase, inferred, notes } = proof;
  const bare = checks.filter(({ tests, verdict }) => !tests && verdict !== 'not_run').map(({ command }) => command);
  const isCompared = checks.some(({ base }) => base);
  const remarks = [
    testsFailOnBase === true && 'The new tests fail on the base, so they do test this change.',
    testsFailOnBase === false && 'The new tests pass on the base too, so they do not need this change.',
    !isCompared && baseFails !== null && `The checks ${baseFails ? 'fail' : 'pass'} on the base, without this change.`,
    bare.length > 0 && `No single test results came from ${named(bare)}, so only the exit code counts there.`,
    inferred !== null &&
      checks.length > 0 &&
      `The repository lists no checks, so these were worked out from ${named(inferred.sources) || 'its files'}. ` +
        (inferred.accepted
          ? 'A maintainer has accepted them.'
          : 'Auto-merge does not rely on them until a maintainer accepts them.'),
    ...(inferred?.leftOut ?? []).map(({ command, reason }) => `Left out ${name(command)}: ${reason}`),
    ...notes,
    repairRounds > 0 && `The agent had ${counted(repairRounds, 'repair round')}.`,
  ];
  return remarks.filter((remark) => remark !== false);
}
