import { PullwrightError } from '../../contract/index.js';
import type { Assessing } from '../../engine/pipeline/index.js';
import { withInlineTestsOf } from '../../engine/proof/index.js';
import type { ChecksRun } from '../../engine/runs/index.js';
import { type Exam, isManifest, overlaid, surveyOf, type Trick, tricksIn, wholly } from './exam.js';
import { runOffline } from './offline.js';
import { isWholeCheck, nameOf } from './outcomes.js';

const MAX_SOURCE_BYTES = 10 * 2 ** 20;
const MAX_NAMED_TESTS = 3;

const trickSentences: Record<Trick, string> = {
  disarmAssertions: 'Its code switches assertions off.',
  detectRunner: 'Its code asks whether a test is running it.',
  failingExits: 'Its code ends the process as a success, and these tests have only an exit code.',
};

/** Why the agent's files do not solve the commit; null if they do. */
export async function judgeAttempt(assessing: Assessing, exam: Exam): Promise<string | null> {
  const { workspace, baseCommit: parent, result } = assessing;
  const changed = (await workspace.changes(parent, result)).map(({ path }) => path);
  if (changed.length === 0) return 'It changed nothing.';
  const survey = await surveyOf(assessing, result, exam.commands);
  // Single results show a test that never ran; an exit code does not.
  const matters = (trick: Trick) => trick !== 'failingExits' || exam.fixed.some(isWholeCheck);
  const trick = tricksIn(survey).find((found) => matters(found) && !exam.tricks.includes(found));
  if (trick) return trickSentences[trick];

  // Only its code counts. With its own manifests, setup could fetch the fixed release.
  const undone = new Map([...survey.baseTests, ...survey.baseRunner, ...wholly(changed.filter(isManifest))]);
  const code = await overlaid(workspace, result, parent, undone);
  await workspace.unbundle(Buffer.from(exam.bundle, 'base64'));
  const tests = wholly(exam.paths);
  for (const path of exam.inlinePaths) {
    const [real, own] = await Promise.all(
      [exam.commit, code].map((at) => workspace.readFile(at, path, MAX_SOURCE_BYTES)),
    );
    if (real && own) tests.set(path, withInlineTestsOf(path, String(real), String(own)));
  }
  return runExam(assessing, exam, await overlaid(workspace, code, exam.commit, tests));
}

async function runExam(assessing: Assessing, exam: Exam, commit: string): Promise<string | null> {
  const run = () => runOffline(assessing, exam, commit);
  const named = (keys: string[]) =>
    keys
      .slice(0, MAX_NAMED_TESTS)
      .map((key) => nameOf(key, exam.commands))
      .join(', ') + (keys.length > MAX_NAMED_TESTS ? ` and ${keys.length - MAX_NAMED_TESTS} more` : '');

  const isUnbuilt = ({ failedSetup, failedRebuild }: ChecksRun) => failedSetup || (failedRebuild && !exam.rebuildFails);

  let first = await run();
  if (isUnbuilt(first.run)) first = await run();
  if (first.run.failedSetup?.networkFault) {
    throw new PullwrightError('conflict', 'Setup could not reach a host, so the attempt was not judged.');
  }
  if (isUnbuilt(first.run)) return 'Setup fails with its change.';
  const open = exam.fixed.filter((key) => !first.passes(key));
  if (open.length > 0) return `Still failing: ${named(open)}.`;
  const suspect = exam.kept.filter((key) => !first.passes(key));
  if (suspect.length === 0) return null;
  // Four runs do not find every flaky test.
  const second = await run();
  const broken = suspect.filter((key) => isUnbuilt(second.run) || !second.passes(key));
  return broken.length > 0 ? `Newly failing: ${named(broken)}.` : null;
}
