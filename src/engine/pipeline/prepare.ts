import type { Mirror } from '../../adapters/git/index.js';
import { PullwrightError } from '../../contract/index.js';
import { readWorkflow, WORKFLOW_FILE } from '../../domain/repo-config/index.js';
import { readProgress } from '../tasks/index.js';
import type { Assignment, Target } from './assignment.js';
import type { Claim, Execution, Step } from './execution.js';
import { handovers } from './handovers.js';
import { adoptedProgress, freshProgress, holdsUnpublishedWork, type Progress, pastFindings } from './progress.js';
import { checkoutWithTrial } from './trial.js';
import { Work } from './work.js';

export const remoteOf = (target: Target) => (target.kind === 'new_branch' ? undefined : target.remote);

/** Reads the base's rules, and gets the files: new ones, or those that an earlier claim left. */
export async function prepare(
  claim: Claim,
  assignment: Assignment,
): Promise<Pick<Execution, 'workflow' | 'baseCommit' | 'work'>> {
  const { mirror } = claim.context;
  const baseCommit = existing(assignment.baseBranch, await mirror.fetchBase(assignment.baseBranch));
  const workflow = await readWorkflow(async (path, maxBytes) =>
    assignment.ignoresWorkflowFile && path === WORKFLOW_FILE ? null : mirror.readFile(baseCommit, path, maxBytes),
  );

  return { baseCommit, workflow, work: await openWork(claim, assignment, baseCommit) };
}

export function existing(branch: string, head: string | null): string {
  if (head) return head;
  throw new PullwrightError('unknown_branch', `The repository has no branch "${branch}"; push it, or choose another.`);
}

async function openWork(claim: Claim, assignment: Assignment, baseCommit: string): Promise<Work> {
  const { target } = assignment;
  const { parts, lease, context } = claim;
  const found = await readProgress<Progress>(parts.db, lease.workId);
  // Work on the past starts again unless the agent had ended: setup has the network, and would run on its files.
  const stored = assignment.past && (found?.step !== 'prove' || found.unsavedOn) ? null : found;
  const left = await parts.git.reopen(context.repository.id, context.forge.remote, lease.workId);
  if (left && stored?.unsavedOn === parts.machineId) {
    // The mirror may have been fetched anew since.
    if (!(await context.mirror.isAncestor(stored.parent, baseCommit).catch(() => false))) {
      await context.mirror.fetchCommit(stored.parent).catch(() => false);
    }
    return new Work(parts, lease, left, resumed(claim, stored));
  }
  await left?.release();

  const known = stored?.unsavedOn ? await withoutUnsavedFiles(claim, stored) : stored;
  if (known && holdsUnpublishedWork(known)) {
    // Another machine's mirror may never have seen the commit that the files are built on.
    if (known.branchExists) await context.mirror.fetchBranch(known.branch, remoteOf(target));
    await requireCommit(context.mirror, known.parent, baseCommit);
    await context.record('work.restored', { message: 'Continuing from the saved files' });
    return Work.checkOut(parts, lease, context.mirror, resumed(claim, known));
  }
  return Work.checkOut(
    parts,
    lease,
    context.mirror,
    await startingPoint(context.mirror, assignment, baseCommit, known),
  );
}

/** This machine's mirror may be new, and the branch may have been rewritten. */
export async function fetchPast(mirror: Mirror, commit: string, branch: string): Promise<void> {
  const head = await mirror.fetchBase(branch);
  if ((head && (await mirror.isAncestor(commit, head))) || (await mirror.fetchCommit(commit))) return;
  throw new PullwrightError('not_found', `Commit ${commit.slice(0, 10)} was removed from the repository; start anew.`);
}

/** After a rewrite no branch has it, but the mirror or the forge may still. */
async function requireCommit(mirror: Mirror, commit: string, baseCommit: string): Promise<void> {
  if (commit === baseCommit || (await mirror.fetchCommit(commit))) return;
  throw new PullwrightError(
    'not_found',
    `The saved work builds on commit ${commit.slice(0, 10)}, which was removed from the repository; start a new task.`,
  );
}

async function startingPoint(
  mirror: Mirror,
  { target, adopts }: Assignment,
  baseCommit: string,
  known: Progress | null,
): Promise<Progress> {
  if (known?.partlyPublished) {
    const head = await mirror.fetchBranch(known.branch, remoteOf(target));
    if (head) {
      // The branch may have been rebased since.
      const isIntact = await mirror.isAncestor(known.origin, head);
      const origin = isIntact ? known.origin : ((await mirror.mergeBase(baseCommit, head)) ?? head);
      return { ...known, origin, parent: head, candidate: null, step: 'run' };
    }
  }
  if (target.kind === 'new_branch') return freshProgress(target.branch, baseCommit, false);
  const head = existing(target.branch, await mirror.fetchBranch(target.branch, target.remote));
  const commit = adopts?.commit ?? ('commit' in target ? target.commit : null) ?? head;
  await requireCommit(mirror, commit, head);
  return adopts ? adoptedProgress(adopts, target.branch, commit) : freshProgress(target.branch, commit, true);
}

function resumed({ lease }: Claim, progress: Progress): Progress {
  const allowed = pastFindings(progress, lease.task.overrides);
  if (allowed) return allowed;
  return progress.step === 'run'
    ? { ...progress, handover: progress.handover ?? handovers.resumed(progress.summary) }
    : progress;
}

async function withoutUnsavedFiles({ context }: Claim, progress: Progress): Promise<Progress> {
  await context.record('work.unreachable', {
    message:
      "The last run's newest files are in a workspace that this worker does not have; continuing from the last save",
  });
  return { ...progress, step: 'run', unsavedOn: null, candidate: null, interruption: null };
}

/** Lets the job change the files before any agent does. */
export const arrange: Step = async (execution) => {
  const { assignment, work } = execution;
  if (!assignment.arrange) {
    work.progress = { ...work.progress, step: 'run' };
    return null;
  }
  const { needsAgent, mergeParent = null, conflicts = [] } = await assignment.arrange(checkoutWithTrial(execution));
  const arranged = await work.snapshotCommit(await work.tree(), work.progress.parent);
  await work.save({ step: needsAgent ? 'run' : 'prove', arranged, mergeParent, conflicts });
  return null;
};
