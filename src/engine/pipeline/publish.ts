import { PushRefused } from '../../adapters/git/index.js';
import {
  type Concern,
  distinctConcerns,
  hasCode,
  isTerminal,
  outcomeOfChange,
  PullwrightError,
} from '../../contract/index.js';
import { type Ending, endedTask, type Task } from '../tasks/index.js';
import { type Execution, type Exit, STOPPED, type Step, stoppedShort, waitFor } from './execution.js';
import { handovers } from './handovers.js';
import { remoteOf } from './prepare.js';
import { isIncomplete, type Progress, progressAfterPush } from './progress.js';
import { followMovedBranch, followRewrittenBase, rewriteConcerns } from './rebuild.js';
import { afterRefusal } from './refused-push.js';
import { hasNews, sendBackUnpublished } from './steering.js';
import { checkoutWithTrial } from './trial.js';

const ANSWERED: Ending = { state: 'completed', message: 'Answered', answered: true };

const UNHEARD = 'The agent was stopped before it had read the latest message; a retry gets it.';

/** Pushes the recorded commit and lets the job deliver it. Every part can be repeated after a crash. */
export const publish: Step = async (execution) => {
  const { lease, work, assignment, context } = execution;
  const { candidate, branch, origin, summary, proof, lastingNotes = [] } = work.progress;
  await assignment.listen?.('end');
  if (await hasNews(execution)) return sendBackUnpublished(execution);
  const isUnheard = work.progress.interruption && (await execution.parts.messages.hasUnheard(lease.workId));
  // The checks may have added some.
  const notes = [...new Set([...work.progress.notes, ...lastingNotes, ...(isUnheard ? [UNHEARD] : [])])];
  if (!execution.finishProof) await lease.releaseCapacity();
  const baseHead = candidate && (await context.mirror.fetchBranch(assignment.baseBranch));
  const moved = candidate && (await followRewrittenBase(execution, baseHead));
  if (moved) return moved;
  const concerns = await concernsOf(execution, baseHead);
  if (!(await lease.advance('publishing', 'Publishing', { summary: summary || undefined, proof, concerns, notes })))
    return STOPPED;
  // From here on no message is taken, so this finds the last.
  if (await hasNews(execution)) return sendBackUnpublished(execution);

  if (candidate) {
    const result = await push(execution, candidate);
    if (result !== 'pushed') return result;
    await context.record('branch.pushed', {
      branch,
      commit: candidate,
      message: `Pushed ${candidate.slice(0, 10)} to ${branch}`,
    });
    await lease.update({ branch, commit: candidate, baseCommit: origin });
    if (isTerminal(lease.task.state)) return STOPPED;
  }

  const ending = assignment.target.kind === 'read_only' ? ANSWERED : endingOf(work.progress, concerns);
  const task = endedTask(lease.task, ending);
  const { pullRequest, serialKey, again, stop, settle } = await assignment.deliver(task, checkoutWithTrial(execution));
  if (pullRequest) {
    await lease.update({ pullRequest, serialKey });
    await context.record('pull_request.ready', { ...pullRequest, message: `Pull request ${pullRequest.url}` });
  }
  await finishProof(execution, ending);
  const next = candidate ? progressAfterPush(work.progress, candidate, null) : null;
  if (stop) return { ...stoppedShort(task, stop), next, settle };
  if (!again) return { ...conclude(work.progress, task, ending), settle };
  return { ...waitFor({ state: 'queued', reason: 'job', until: again.at, message: again.message }), next, settle };
};

/** It adds to what the reviewer reads and cannot change the outcome, so a fault in it does not fail the task. */
async function finishProof(execution: Execution, ending: Ending): Promise<void> {
  const { lease, assignment, parts, context, work } = execution;
  if (!execution.finishProof) return;
  try {
    const proof = await execution.finishProof();
    await lease.update({ proof });
    // A follow-up may have pushed meanwhile, and its proof must stay.
    const head = () => context.mirror.fetchBranch(work.progress.branch, remoteOf(assignment.target));
    if (proof.testsFailOnBase !== null && (await head()) === work.progress.candidate)
      await assignment.deliver(endedTask(lease.task, ending), checkoutWithTrial(execution));
  } catch (error) {
    if (hasCode(error, 'lease_lost')) throw error;
    if (!execution.signal.aborted)
      parts.logger.warn({ err: error, taskId: lease.task.id }, 'The new tests were not run on the base');
  }
  await lease.releaseCapacity();
}

/** A commit answers for the earlier ones on its branch too. Without one, only the runs can have raised a concern. */
async function concernsOf(execution: Execution, baseHead: string | null): Promise<Concern[]> {
  const { work, assignment } = execution;
  const { branch, candidate, concerns, runConcerns } = work.progress;
  if (!candidate) return runConcerns;
  const earlier = (await assignment.earlierConcerns?.(branch)) ?? [];
  return distinctConcerns([...concerns, ...runConcerns, ...earlier, ...(await rewriteConcerns(execution, baseHead))]);
}

function endingOf(progress: Progress, concerns: Concern[]): Ending {
  const { candidate, interruption, agentStatus, proof } = progress;
  if (!candidate) {
    return {
      state: 'completed',
      message: agentStatus === 'answered' ? 'Answered' : 'Completed with no changes',
      agentStatus,
    };
  }
  switch (outcomeOfChange({ incomplete: isIncomplete(progress), proof, concerns })) {
    case 'done':
      return { state: 'completed', message: 'Completed' };
    case 'needs_review':
      return { state: 'completed', message: 'Completed, and a person should review it' };
    case 'checks_failed': {
      const error =
        "The change is published, but the repository's checks fail on it; `pullwright task retry` has the agent try again.";
      return { state: 'completed', message: error, error };
    }
    case 'incomplete': {
      const said =
        agentStatus === 'answered'
          ? 'The agent says that it only answered, yet files are changed.'
          : 'The agent says that work remains.';
      const error = `${interruption?.message ?? said} The work so far is published as incomplete; \`pullwright task retry\` continues it.`;
      return { state: 'completed', message: error, error, incomplete: true, reason: interruption?.reason };
    }
  }
}

function conclude(progress: Progress, { outcome }: Task, ending: Ending): Exit {
  const { candidate, summary, proof } = progress;
  if (!candidate || outcome === 'done' || outcome === 'needs_review') return { kind: 'end', ending, next: null };
  const handover = ending.incomplete
    ? handovers.partlyPublished(summary)
    : handovers.failedChecks(
        proof.checks.filter((check) => check.verdict === 'failed'),
        summary,
      );
  return { kind: 'end', ending, next: progressAfterPush(progress, candidate, handover) };
}

/** Anything but `pushed` ends the step: the work was sent back, or the push was refused. */
async function push(execution: Execution, commit: string): Promise<'pushed' | Exit | null> {
  const { work, assignment } = execution;
  const { branch, parent, mergeParent, branchExists } = work.progress;
  const parents = mergeParent ? [parent, mergeParent] : [parent];
  const to = remoteOf(assignment.target);
  try {
    await work.workspace.pushLfs({ commit, parents, files: await work.tree(), branch, to });
    await work.workspace.push({ commit, branch, expectedHead: branchExists ? parent : null, to });
    return 'pushed';
  } catch (error) {
    if (error instanceof PushRefused) return afterRefusal(execution, commit, error);
    if (hasCode(error, 'push_stale')) return followBranch(execution, error);
    throw error;
  }
}

async function followBranch(execution: Execution, stale: PullwrightError): Promise<Exit | null> {
  const { work, context, assignment } = execution;
  const { target } = assignment;
  const { branch, parent, branchExists } = work.progress;
  const head = await context.mirror.fetchBranch(branch, remoteOf(target));
  if (target.kind === 'new_branch' && (!head || !branchExists)) {
    if (target.branch === branch && !branchExists) throw stale;
    await work.update({ branch: target.branch, branchExists: false });
    return null;
  }
  if (!head)
    throw new PullwrightError('unknown_branch', `The branch ${branch} was deleted; restore it, then retry the task.`);
  if (head === parent) throw stale;
  if (target.kind === 'existing_branch' && target.fixedHead) {
    throw new PullwrightError(
      'push_stale',
      `Nothing was pushed, because ${branch} has moved since this was asked; ask again.`,
    );
  }
  return followMovedBranch(execution, head);
}
