import type { Concern } from '../../contract/index.js';
import { failedTests, failsSteadily, listed, nameOf, type Observation } from '../proof/index.js';
import type { Evidence } from './evidence.js';
import type { Execution } from './execution.js';
import { describeCheck, handovers } from './handovers.js';
import type { Progress } from './progress.js';

const MAX_NAMED_TESTS = 30;

const oldFailuresText = (names: string[]) =>
  `These fail on the base too, without any change: ${listed(names, MAX_NAMED_TESTS)}. Fix them only if the request covers them; otherwise leave them as they are.`;

/** For the prompt, when the base's failures are known before the agent starts. */
export function oldFailuresNotice({ baseline, work, workflow }: Execution): string | null {
  const names =
    baseline.known && !work.progress.toldOfOldFailures
      ? toleratedFailures(baseline.known, workflow.inferred !== null)
      : [];
  return names.length > 0 ? oldFailuresText(names) : null;
}

/** A listed check that fails without naming a test has to pass, whatever it does on the base. */
function toleratedFailures({ checks }: Observation, inferred: boolean): string[] {
  return checks.filter(failsSteadily).flatMap((check) => {
    const names = failedTests(check).map(nameOf);
    return names.length === 0 && inferred ? check.command : names;
  });
}

const weakensChecks = ({ kind }: Concern) => ['tests_removed', 'tests_skipped', 'runner_changed'].includes(kind);

export interface Feedback {
  handover: string;
  told: Pick<Progress, 'toldOfOldFailures' | 'askedAboutTests'>;
}

/** What is worth another round of the agent, or null. Only a new failure is worth more than one. */
export function feedbackOn(
  { proof, concerns, setupIsBroken, inheritsTestEdits }: Evidence,
  progress: Progress,
): Feedback | null {
  if (setupIsBroken) return null;
  const failed = proof.checks.filter(({ verdict }) => verdict === 'failed');
  const dropped = progress.askedAboutTests || inheritsTestEdits ? [] : concerns.filter(weakensChecks);
  const unexplained = proof.checks.filter(({ verdict, tests }) => verdict === 'already_failing' && !tests?.failed);
  const old = progress.toldOfOldFailures
    ? []
    : [...(proof.tests?.alreadyFailing ?? []), ...unexplained.map(({ command }) => command)];
  if (failed.length + dropped.length + old.length === 0) return null;

  const newlyFailing = proof.tests?.newlyFailing ?? [];
  const paragraphs = [
    failed.length > 0 &&
      'These checks fail on a clean checkout of it (ignored files are not part of one). Fix the cause; do not weaken or delete tests to get past them.',
    failed.length > 0 &&
      newlyFailing.length > 0 &&
      `Failing now, and not on the base: ${listed(newlyFailing, MAX_NAMED_TESTS)}.`,
    ...failed.map(describeCheck),
    dropped.length > 0 &&
      'It drops tests of the base, or alters how they run. Put them back and make the code pass them; or, if the request calls for this, leave it and say why in your final message.',
    ...dropped.map(({ message }) => `- ${message}`),
    old.length > 0 && oldFailuresText(old),
    failed.length + dropped.length === 0 &&
      'Nothing else is wrong. If the request does not cover them, change no file.',
  ];
  return {
    handover: handovers.reviewed(
      paragraphs.filter((text) => text !== false),
      progress.summary,
    ),
    told: {
      toldOfOldFailures: progress.toldOfOldFailures || old.length > 0,
      askedAboutTests: progress.askedAboutTests || dropped.length > 0,
    },
  };
}
