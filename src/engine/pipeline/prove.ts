import { hasNewFailure, type Proof } from '../../contract/index.js';
import { NO_PROOF } from '../tasks/index.js';
import { capacityWait } from './admission.js';
import { type Attempt, type Exit, failure, STOPPED, type Step, waitFor } from './attempt.js';
import { findSecrets, holdForSecrets, publishableTree } from './candidate.js';
import { unresolvedConflicts } from './conflicts.js';
import { gatherEvidence } from './evidence.js';
import { feedbackOn, oldFailuresNotice } from './feedback.js';
import { handovers } from './handovers.js';
import { mayRepair, startRepair } from './repair.js';
import { namePaths } from './work.js';

/** Builds the commit to publish, scans it and checks it. A failure goes back to the agent while rounds are left. */
export const prove: Step = async (attempt) => {
  const { assignment, work, lease, redactor } = attempt;
  const { parent, mergeParent, partlyPublished, summary } = work.progress;
  if (assignment.target.kind === 'read_only') return nothingToPublish(attempt, []);

  const parents = mergeParent ? [parent, mergeParent] : [parent];
  const { tree: files, notes: leftOut } = await publishableTree(attempt);
  const tree = await work.workspace.withLfsPointers(parents, files);
  const notes = [...new Set([...(work.progress.lastingNotes ?? []), ...leftOut])];
  const unchanged = !mergeParent && tree === (await work.workspace.treeOf(parent));
  if (unchanged && !partlyPublished) return nothingToPublish(attempt, notes);

  const unresolved = await unresolvedConflicts(work, tree);
  if (unresolved.length > 0) return resolveConflicts(attempt, unresolved);

  const message = redactor.redact(assignment.commitMessage({ ...lease.task, summary: summary || null }));
  const { signOff } = attempt.workflow;
  const candidate = unchanged ? parent : await work.workspace.commit({ tree, parents, message, signOff });
  // The candidate's pointers would hide what goes to Git LFS.
  const scan = findSecrets(attempt, tree === files ? candidate : files, parents);
  // A scan that fails must not cut the saving short.
  await Promise.all([work.save({ candidate, notes }), scan.catch(() => {})]);
  const exit = await holdForSecrets(attempt, await scan);
  // A finding may have sent the change back to the agent.
  return exit || work.progress.step !== 'prove' ? exit : checkCandidate(attempt, candidate, tree);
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
    concerns: [],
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
  const { work, workflow, lease, redactor } = attempt;
  if (workflow.validation.length > 0) {
    const wait = await capacityWait(attempt, null);
    if (wait) return waitFor(wait);
    if (!(await lease.advance('proving', 'Running the checks'))) return STOPPED;
  }
  const evidence = await gatherEvidence(attempt, candidate);
  const { proof, concerns } = redactor.redactDeep({ proof: evidence.proof, concerns: evidence.concerns });
  await recordProof(attempt, candidate, proof);

  const provedTree = proof.status === 'none' ? work.progress.provedTree : tree;
  const toldOfOldFailures = work.progress.toldOfOldFailures || oldFailuresNotice(attempt) !== null;
  const feedback = mayRepair(attempt) && feedbackOn(evidence, { ...work.progress, toldOfOldFailures });
  if (feedback) {
    await work.update({ ...feedback.told, provedTree, completeTree: hasNewFailure(proof) ? null : tree });
    return startRepair(attempt, proof, redactor.redact(feedback.handover));
  }
  // A round that had no failure to repair, and was cut short before it changed anything, leaves the change complete.
  const isComplete = tree === work.progress.completeTree;
  await work.update({ step: 'publish', proof, concerns, provedTree, ...(isComplete && { interruption: null }) });
  attempt.finishProof = evidence.tryNewTests;
  return null;
}

async function recordProof({ context }: Attempt, commit: string, { status, checks }: Proof): Promise<void> {
  if (status === 'none') return;
  const failed = checks.filter(({ verdict }) => verdict === 'failed' || verdict === 'already_failing');
  const names = failed.map(({ command, verdict }) => (verdict === 'failed' ? command : `${command} (as on the base)`));
  await context.record(`proof.${status}`, {
    commit,
    checks: checks.map(({ command, exitCode }) => ({ command, exitCode })),
    message: names.length > 0 ? `Failed: ${names.join(', ')}` : 'No check fails',
  });
}
