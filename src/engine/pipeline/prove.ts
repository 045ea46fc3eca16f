import { hasNewFailure, type Proof } from '../../contract/index.js';
import { NO_PROOF } from '../tasks/index.js';
import { capacityWait } from './admission.js';
import { assess } from './assess.js';
import { findSecrets, holdForSecrets, publishableTree } from './candidate.js';
import { unresolvedConflicts } from './conflicts.js';
import { gatherEvidence } from './evidence.js';
import { type Execution, type Exit, failure, STOPPED, type Step, waitFor } from './execution.js';
import { feedbackOn, oldFailuresNotice } from './feedback.js';
import { handovers } from './handovers.js';
import { mayRepair, startRepair } from './repair.js';
import { namePaths } from './work.js';

/** Builds the commit to publish, scans it and checks it. A failure goes back to the agent while rounds are left. */
export const prove: Step = async (execution) => {
  const { assignment, work, lease, redactor } = execution;
  const { parent, mergeParent, partlyPublished, summary } = work.progress;
  if (assignment.past) return assess(execution, assignment.past);
  if (assignment.target.kind === 'read_only') return nothingToPublish(execution, []);

  const parents = mergeParent ? [parent, mergeParent] : [parent];
  const { tree: files, notes: leftOut } = await publishableTree(execution);
  const tree = await work.workspace.withLfsPointers(parents, files);
  const notes = [...new Set([...(work.progress.lastingNotes ?? []), ...leftOut])];
  const unchanged = !mergeParent && tree === (await work.workspace.treeOf(parent));
  if (unchanged && !partlyPublished) return nothingToPublish(execution, notes);

  const unresolved = await unresolvedConflicts(work, tree);
  if (unresolved.length > 0) return resolveConflicts(execution, unresolved);

  const message = redactor.redact(assignment.commitMessage({ ...lease.task, summary: summary || null }));
  const { signOff } = execution.workflow;
  const candidate = unchanged ? parent : await work.workspace.commit({ tree, parents, message, signOff });
  // The candidate's pointers would hide what goes to Git LFS.
  const scan = findSecrets(execution, tree === files ? candidate : files, parents);
  // A scan that fails must not cut the saving short.
  await Promise.all([work.save({ candidate, notes }), scan.catch(() => {})]);
  const exit = await holdForSecrets(execution, await scan);
  // A finding may have sent the change back to the agent.
  return exit || work.progress.step !== 'prove' ? exit : checkCandidate(execution, candidate, tree);
};

async function nothingToPublish({ work }: Execution, notes: string[]): Promise<Exit | null> {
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

async function resolveConflicts(execution: Execution, paths: string[]): Promise<Exit | null> {
  const { work } = execution;
  const handover = handovers.conflicts(paths);
  if (mayRepair(execution)) return startRepair(execution, work.progress.proof, handover);
  const reason = work.progress.interruption?.reason;
  await work.update({ step: 'run', candidate: null, interruption: null, handover, proof: NO_PROOF });
  return failure(
    `Nothing was pushed, because conflicts or their markers are left in ${namePaths(paths)}; resolve them by hand, or run \`pullwright task retry\`.`,
    { reason },
  );
}

async function checkCandidate(execution: Execution, candidate: string, tree: string): Promise<Exit | null> {
  const { work, workflow, lease, redactor } = execution;
  if (workflow.validation.length > 0) {
    const wait = await capacityWait(execution, null);
    if (wait) return waitFor(wait);
    if (!(await lease.advance('proving', 'Running the checks'))) return STOPPED;
  }
  const evidence = await gatherEvidence(execution, candidate);
  const { proof, concerns } = redactor.redactDeep({ proof: evidence.proof, concerns: evidence.concerns });
  await recordProof(execution, candidate, proof);

  const provedTree = proof.status === 'none' ? work.progress.provedTree : tree;
  const toldOfOldFailures = work.progress.toldOfOldFailures || oldFailuresNotice(execution) !== null;
  const feedback = mayRepair(execution) && feedbackOn(evidence, { ...work.progress, toldOfOldFailures });
  if (feedback) {
    await work.update({ ...feedback.told, provedTree, completeTree: hasNewFailure(proof) ? null : tree });
    return startRepair(execution, proof, redactor.redact(feedback.handover));
  }
  // A round that had no failure to repair, and was cut short before it changed anything, leaves the change complete.
  const isComplete = tree === work.progress.completeTree;
  await work.update({ step: 'publish', proof, concerns, provedTree, ...(isComplete && { interruption: null }) });
  execution.finishProof = evidence.tryNewTests;
  return null;
}

async function recordProof({ context }: Execution, commit: string, { status, checks }: Proof): Promise<void> {
  if (status === 'none') return;
  const failed = checks.filter(({ verdict }) => verdict === 'failed' || verdict === 'already_failing');
  const names = failed.map(({ command, verdict }) => (verdict === 'failed' ? command : `${command} (as on the base)`));
  await context.record(`proof.${status}`, {
    commit,
    checks: checks.map(({ command, exitCode }) => ({ command, exitCode })),
    message: names.length > 0 ? `Failed: ${names.join(', ')}` : 'No check fails',
  });
}
