import { PullwrightError } from '../../contract/index.js';
import type { Assessing } from '../../engine/pipeline/index.js';
import type { Exam } from './exam.js';
import { Outcomes } from './outcomes.js';

const MAX_CHANGE_MB = 100;

const hasSetup = ({ workflow: { hooks, setupScript } }: Assessing) =>
  Boolean(hooks.afterCreate || hooks.beforeRun || setupScript);

/**
 * Runs the exam on a commit of which no line ever has the network, since a build script could fetch the fixed release.
 * Setup runs on the parent with the tests; then the network closes, the commit's files arrive, and setup runs again.
 */
export async function runOffline(assessing: Assessing, exam: Exam, commit: string): Promise<Outcomes> {
  const { workspace, baseCommit, runChecks } = assessing;
  if (!hasSetup(assessing)) return new Outcomes(await runChecks(commit, exam.commands, exam.timeoutMs));
  const tree = await workspace.treeOf(commit);
  const alone = await workspace.commit({ tree, parents: [baseCommit], message: 'Change', snapshot: true });
  const bundle = await workspace.bundle([alone], [baseCommit], MAX_CHANGE_MB * 2 ** 20);
  if (!bundle) throw new PullwrightError('conflict', `The change is over ${MAX_CHANGE_MB} MB, so it was not judged.`);
  const change = { commit: alone, bundle, cleans: exam.rebuild === 'clean' };
  return new Outcomes(await runChecks(exam.commit, exam.commands, exam.timeoutMs, change));
}

/** The exam with a way of rebuilding in which the real commit passes it. Without one, no agent could. */
export async function withRebuild(assessing: Assessing, exam: Exam, commit: string): Promise<Exam | null> {
  if (!hasSetup(assessing)) return exam;
  let lastResort: Exam | null = null;
  for (const rebuild of ['in_place', 'clean'] as const) {
    const outcomes = await runOffline(assessing, { ...exam, rebuild }, commit);
    if (!exam.fixed.every((key) => outcomes.passes(key))) continue;
    const passed = { ...exam, rebuild, kept: exam.kept.filter((key) => outcomes.passes(key)) };
    if (!outcomes.run.failedRebuild) return passed;
    lastResort ??= { ...passed, rebuildFails: true };
  }
  return lastResort;
}
