import type { Assessing } from '../../engine/pipeline/index.js';
import { anyFailed, hasTransientFault, isCode } from '../../engine/proof/index.js';
import { type Exam, isManifest, overlaid, surveyOf, tricksIn, wholly } from './exam.js';
import { NO_CODE_CHANGE, NO_TEST_CHANGE } from './history.js';
import { withRebuild } from './offline.js';
import { compareRuns, Outcomes } from './outcomes.js';

const MAX_TESTS_MB = 5;
/** A test may hang on the code that it was written to expose. */
const TIME_FACTOR = 5;
const MIN_TIMEOUT_MS = 60_000;

/** A reason that `isLasting` would be found again, and so is cached. */
type Verdict = { exam: Exam } | { reason: string; isLasting: boolean };

const unusable = (reason: string, isLasting = true): Verdict => ({ reason, isLasting });

/** Runs the commit's tests twice on the commit and twice on its parent, in the parent's environment. */
export async function checkCommit(assessing: Assessing, commit: string): Promise<Verdict> {
  const { workspace, workflow, baseCommit: parent, runChecks } = assessing;
  const commands = workflow.validation;
  const survey = await surveyOf(assessing, commit, commands);
  if (survey.newTests.size === 0) return unusable(NO_TEST_CHANGE);
  const changed = (await workspace.changes(parent, commit)).map(({ path }) => path);
  // A new test may need its line in a build file, or a library.
  const tests = new Map([...wholly([...survey.baseRunner.keys(), ...changed.filter(isManifest)]), ...survey.newTests]);
  if (!changed.some((path) => isCode(path) && tests.get(path) !== null)) return unusable(NO_CODE_CHANGE);
  if (commands.length === 0) {
    const why = workflow.inferred?.leftOut[0];
    const detail = why ? ` (${why.command.split('\n', 1)}: ${why.reason})` : '';
    return unusable(`No command that runs its tests was found, or none could run${detail}.`, false);
  }
  const withTests = await overlaid(workspace, parent, commit, tests);
  const bundle = await workspace.bundle([withTests], [parent], MAX_TESTS_MB * 2 ** 20);
  if (!bundle) return unusable(`Its tests and their data are over ${MAX_TESTS_MB} MB.`);

  const [before, after]: [Outcomes[], Outcomes[]] = [[], []];
  let timeoutMs = MIN_TIMEOUT_MS;
  for (const isRepeat of [false, true]) {
    const onCommit = await runChecks(commit, commands);
    if (onCommit.failedSetup) return unusable('Setup fails on the commit.', false);
    timeoutMs = Math.max(timeoutMs, ...onCommit.checks.map(({ durationMs }) => Math.ceil(durationMs * TIME_FACTOR)));
    const onParent = await runChecks(withTests, commands, timeoutMs);
    // Any other failure of setup may be a test that does not compile yet.
    if (onParent.failedSetup?.networkFault) return unusable('Setup could not reach a host.', false);
    after.push(new Outcomes(onCommit));
    before.push(new Outcomes(onParent));
    if (compareRuns(before, after).fixed.length > 0) continue;
    if (isRepeat) return unusable('Its tests are flaky: a second run gave other results.');
    return anyFailed(onParent)
      ? unusable('The tests that fail on the parent do not pass on the commit either.', !hasTransientFault(onCommit))
      : unusable('Its tests already pass on the parent.');
  }
  const pathsOf = (isWhole: boolean) => [...tests].flatMap(([path, text]) => ((text === null) === isWhole ? path : []));
  const files = {
    commit: withTests,
    bundle: bundle.toString('base64'),
    paths: pathsOf(true),
    inlinePaths: pathsOf(false),
  };
  const found = { ...files, commands, timeoutMs, ...compareRuns(before, after), tricks: tricksIn(survey) };
  const exam = await withRebuild(assessing, found, commit);
  return exam ? { exam } : unusable('Its setup cannot build it a second time without the network.', false);
}
