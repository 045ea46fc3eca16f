import type { CheckResult, Proof, ProvedCheck } from '../model/index.js';
import { NO_PROOF } from '../tasks/index.js';
import { capacityWait } from './admission.js';
import { type Attempt, type Exit, failure, runContext, STOPPED, type Step, waitFor } from './attempt.js';
import { findSecrets, holdForSecrets, publishableTree } from './candidate.js';
import { unresolvedConflicts } from './conflicts.js';
import { handovers } from './handovers.js';
import { mayRepair, startRepair } from './repair.js';
import { type TestChanges, testChanges } from './test-changes.js';
import { namePaths } from './work.js';

const failing = (checks: CheckResult[]) => checks.filter((check) => check.exitCode !== 0);

/** Builds the commit to publish, scans it and checks it. A failure goes back to the agent while rounds are left. */
export const prove: Step = async (attempt) => {
  const { assignment, work, lease, redactor } = attempt;
  const { parent, mergeParent, partlyPublished, summary } = work.progress;
  if (assignment.target.kind === 'read_only') return nothingToPublish(attempt, []);

  const { tree, notes } = await publishableTree(attempt);
  const unchanged = !mergeParent && tree === (await work.workspace.treeOf(parent));
  if (unchanged && !partlyPublished) return nothingToPublish(attempt, notes);

  const unresolved = await unresolvedConflicts(work, tree);
  if (unresolved.length > 0) return resolveConflicts(attempt, unresolved);

  const parents = mergeParent ? [parent, mergeParent] : [parent];
  const message = redactor.redact(assignment.commitMessage({ ...lease.task, summary: summary || null }));
  const candidate = unchanged ? parent : await work.workspace.commit({ tree, parents, message });
  const scan = findSecrets(attempt, candidate, parents);
  // A scan that fails must not cut the saving short.
  await Promise.all([work.save({ candidate, notes }), scan.catch(() => {})]);
  const held = await holdForSecrets(attempt, await scan);
  return held || work.progress.step !== 'prove' ? held : checkCandidate(attempt, candidate, tree);
};

async function nothingToPublish({ work }: Attempt, notes: string[]): Promise<Exit | null> {
  const { interruption, proof } = work.progress;
  if (interruption) {
    await work.update({ step: 'run', interruption: null, candidate: null });
    return failure(
      `${interruption.message} There was no change to publish; \`pullwright task retry\` starts it again.`,
      {
        reason: interruption.reason,
      },
    );
  }
  await work.update({
    step: 'publish',
    candidate: null,
    notes,
    proof: { ...NO_PROOF, repairRounds: proof.repairRounds },
  });
  return null;
}

async function resolveConflicts(attempt: Attempt, paths: string[]): Promise<Exit | null> {
  const { work } = attempt;
  const handover = handovers.conflicts(paths);
  if (mayRepair(attempt)) return startRepair(attempt, work.progress.proof, handover);
  const reason = work.progress.interruption?.reason;
  await work.update({ step: 'run', candidate: null, interruption: null, handover, proof: NO_PROOF });
  return failure(
    `Nothing was pushed, because conflicts or their markers are left in ${namePaths(paths)}; resolve them by hand, or run \`pullwright task retry\`.`,
    { reason },
  );
}

async function checkCandidate(attempt: Attempt, candidate: string, tree: string): Promise<Exit | null> {
  const { work, workflow, lease, context, signal, redactor } = attempt;
  const { origin, arranged, mergeParent, interruption, provedTree, summary, proof: earlier } = work.progress;
  // What a merge brings in from the base is not this change's doing.
  const tests = await testChanges(work.workspace, (mergeParent && arranged) || origin, candidate);
  const deletedTests = redactor.redactDeep(tests.deleted);
  const proof: Proof = { ...NO_PROOF, repairRounds: earlier.repairRounds, deletedTests };

  if (workflow.validation.length > 0) {
    const wait = await capacityWait(attempt, null);
    if (wait) return waitFor(wait);
    if (!(await lease.advance('proving', 'Running the checks'))) return STOPPED;
    proof.checks = interruption && provedTree === tree ? earlier.checks : await runChecks(attempt, candidate);
    if (signal.aborted) return STOPPED;

    const failed = failing(proof.checks);
    proof.status = failed.length > 0 ? 'failed' : 'passed';
    await context.record(`proof.${proof.status}`, {
      commit: candidate,
      checks: proof.checks.map(({ command, exitCode }) => ({ command, exitCode })),
      message: failed.length > 0 ? `Failed: ${failed.map((check) => check.command).join(', ')}` : 'Every check passed',
    });
    await work.update({ provedTree: tree });
    if (failed.length > 0 && mayRepair(attempt))
      return startRepair(attempt, proof, handovers.failedChecks(failed, summary));
    if (failed.length > 0) proof.baseFails = failing(await runChecks(attempt, origin)).length > 0;
    else proof.testsFailOnBase = await testsFailOnBase(attempt, tests, tree);
    if (signal.aborted) return STOPPED;
  }
  await work.update({ step: 'publish', proof });
  return null;
}

async function testsFailOnBase(attempt: Attempt, tests: TestChanges, tree: string): Promise<boolean | null> {
  const { parts, work } = attempt;
  const { origin, mergeParent } = work.progress;
  if (!tests.addsOrEdits || mergeParent || !(await parts.settings.read()).proof_tests_on_base) return null;
  const testsOnly = await work.workspace.overlay(origin, tree, tests.paths);
  if (testsOnly === tree) return false;
  return failing(await runChecks(attempt, await work.snapshotCommit(testsOnly, origin))).length > 0;
}

async function runChecks(attempt: Attempt, commit: string): Promise<ProvedCheck[]> {
  await attempt.leftovers.remove();
  const clean = await attempt.work.workspace.fork(commit);
  try {
    const { failedSetup, checks } = await attempt.parts.runs.checks(
      runContext(attempt, clean, commit === attempt.baseCommit),
    );
    return [...(failedSetup ? [failedSetup] : []), ...checks].map(({ command, exitCode, timedOut, output }) => {
      const verdict = exitCode === 0 ? 'passed' : exitCode === null && !timedOut ? 'not_run' : 'failed';
      return { command, exitCode, timedOut, output, verdict, tests: null, base: null };
    });
  } finally {
    attempt.work.workspace.releaseFork(clean);
  }
}
