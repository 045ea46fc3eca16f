import { type Concern, PullwrightError } from '../../contract/index.js';
import { NO_PROOF } from '../tasks/index.js';
import { publishableTree } from './candidate.js';
import { type Execution, type Exit, waitFor } from './execution.js';
import { handovers } from './handovers.js';
import { existing } from './prepare.js';
import { holdsUnpublishedWork, type Progress } from './progress.js';
import { namePaths } from './work.js';

/** A new claim reads the base's rules again, and gives the agent a clone that lacks the removed commits. */
const startAgain = (message: string) => waitFor({ state: 'queued', reason: 'job', until: 0, message });

/**
 * A push uploads the commit's whole history, so work on a commit that was purged from the base would bring it back.
 * Gives an exit when the work had to be moved to `head`, the base's present head.
 */
export async function followRewrittenBase(execution: Execution, head: string | null): Promise<Exit | null> {
  const { work, assignment, lease } = execution;
  const { target, baseBranch } = assignment;
  const { origin, parent, mergeParent, branch, branchExists, partlyPublished, candidate } = work.progress;
  if (!holdsUnpublishedWork(work.progress) && !partlyPublished) return null;
  // A claim that has pushed may have been cut off before it opened the pull request.
  if (candidate && candidate === lease.task.commit) return null;
  if (mergeParent && head && !(await work.workspace.isAncestor(mergeParent, head))) {
    return { ...startAgain(`${baseBranch} was rewritten, so the merge starts again`), next: null };
  }
  if (target.kind !== 'new_branch' || (branchExists && target.branch === branch)) return null;

  const base = existing(baseBranch, head);
  const merged = origin === parent ? null : await work.workspace.lastMerged(origin, parent);
  // After a merge, nothing tells the task's own change from what was merged in. `rewriteConcerns` speaks up instead.
  if (merged && branchExists) return null;
  if (await work.workspace.isAncestor(merged ?? origin, base)) return null;
  if (merged) {
    const problem = `The task's branch was deleted, and it held commits that ${baseBranch} does not have`;
    throw new PullwrightError('unknown_branch', `${problem}; start a new task.`);
  }
  const move = { origin: base, branch: target.branch, branchExists: false, partlyPublished: false };
  const leftBehind = `${baseBranch} was rewritten, so this replaces the branch ${branch}, which still holds the removed commits: delete that one.`;
  if (branchExists) await work.addNote(leftBehind);
  return rebuildOn(execution, base, { from: origin, rewritten: baseBranch, move });
}

/** Someone pushed to the branch meanwhile. What they made of it stays, and our change is made again on top. */
export async function followMovedBranch(execution: Execution, head: string): Promise<Exit | null> {
  const { workspace, progress } = execution.work;
  const { parent, origin, branch, mergeParent } = progress;
  const rewritten = (await workspace.isAncestor(parent, head)) ? null : branch;
  // The merge's files hold the old branch's side of every conflict.
  if (rewritten && mergeParent)
    return { ...startAgain(`${branch} was rewritten, so the merge starts again`), next: null };
  const move = { origin: origin === parent ? head : ((await workspace.mergeBase(origin, head)) ?? head) };
  return rebuildOn(execution, head, { from: parent, rewritten, move });
}

interface Rebuild {
  /** The task's own change is measured from this commit. */
  from: string;
  /** The branch that no longer has that commit. */
  rewritten: string | null;
  move: Partial<Progress>;
}

/** The result goes through the scan and the checks like any other. */
async function rebuildOn(execution: Execution, head: string, { from, rewritten, move }: Rebuild): Promise<Exit | null> {
  const { work, context } = execution;
  const { workspace } = work;
  const { step, arranged, conflicts: earlierConflicts, handover, partlyPublished, summary, proof } = work.progress;
  const replay = (commit: string) => workspace.merge({ ours: head, theirs: commit, base: from });
  const own = await publishableTree(execution);
  const merged = await replay(await work.snapshotCommit(own.tree, from));
  // Where one side has edited a file and the other has deleted it, git keeps the file, with no marker.
  const remaining = new Set(rewritten ? await workspace.existing(head, merged.conflicts) : merged.conflicts);
  const purged = merged.conflicts.filter((path) => !remaining.has(path));
  const tree = purged.length > 0 ? await workspace.overlay(merged.tree, head, purged) : merged.tree;
  const conflicts = [...remaining];

  const what = rewritten ? `${rewritten} was rewritten, and is now` : 'The branch moved to';
  const message = `${what} ${head.slice(0, 10)}; building on that${conflicts.length > 0 ? `, with conflicts in ${namePaths(conflicts)}` : ''}`;
  await context.record(rewritten ? 'branch.rewritten' : 'branch.moved', { head, message });
  for (const note of own.notes) await work.addNote(note);
  const dropped = `Changes to ${namePaths(purged)} were left out, because a rewrite of ${rewritten} removed what they changed.`;
  if (purged.length > 0) await work.addNote(dropped);

  const leavesBranch = partlyPublished && move.partlyPublished === false;
  const handoverParts = [
    step === 'run' && (leavesBranch ? handovers.resumed(summary) : handover),
    rewritten && merged.conflicts.length > 0 && handovers.rewritten(rewritten, purged),
    conflicts.length > 0 && handovers.conflicts(conflicts),
  ].filter(Boolean);
  execution.finishProof = null;
  await work.replaceFiles(tree, {
    ...move,
    step: step === 'run' || merged.conflicts.length > 0 ? 'run' : 'prove',
    parent: head,
    candidate: null,
    proof: { ...NO_PROOF, repairRounds: proof.repairRounds },
    arranged: arranged && (await work.snapshotCommit((await replay(arranged)).tree, head)),
    conflicts: [...new Set([...earlierConflicts, ...conflicts])],
    handover: handoverParts.join('\n\n') || null,
  });
  return rewritten ? startAgain(message) : null;
}

/** A branch that the forge already has is never rewritten by us, so a person must take the removed commits off it. */
export async function rewriteConcerns(execution: Execution, head: string | null): Promise<Concern[]> {
  const { work, parts, lease, assignment, baseCommit } = execution;
  const { branch, parent } = work.progress;
  const { baseBranch } = assignment;
  if (!head || head === parent) return [];
  const first = await parts.db
    .selectFrom('tasks')
    .select('base_commit')
    .where('repository_id', '=', lease.task.repositoryId)
    .where('branch', '=', branch)
    .where('base_branch', '=', baseBranch)
    .where('target_pull_number', 'is', null)
    .orderBy('id')
    .executeTakeFirst();
  for (const former of new Set([baseCommit, first?.base_commit ?? baseCommit])) {
    // A commit that the mirror lacks is not in the branch's history.
    const shared = former === head ? null : await work.workspace.mergeBase(former, parent).catch(() => null);
    if (shared && !(await work.workspace.isAncestor(shared, head))) {
      const message = `${baseBranch} was rewritten, and this branch still holds commits that were removed from it; before merging, run \`git rebase --onto origin/${baseBranch} ${shared.slice(0, 10)}\` on it.`;
      return [{ kind: 'base_rewritten', message }];
    }
  }
  return [];
}
