import { isTerminal, PullwrightError, type WorkItemAction, workItemActionSchema } from '../../contract/index.js';
import { awaitsInput, replyRefusal, takesMessages } from '../../engine/conversation/index.js';
import { wasWithdrawn } from '../../engine/intake/index.js';
import { endedPullSentence, isUnderWay, repositoryRemoved, type Task } from '../../engine/tasks/index.js';
import { finishesWork, revertOf } from '../../features/pull-requests/index.js';
import { type Piece, pullItemOf, pullStateOf } from './piece.js';

type ActionName = WorkItemAction['name'];
type Rule = (piece: Piece, task: Task) => string | null;

/** A pull request that was closed unmerged leaves the request open, so a retry begins again on a new branch. */
export function startsOver(piece: Piece, task: Task): boolean {
  return ['issue', 'submission'].includes(task.itemKind) && pullStateOf(pullItemOf(piece, task)) === 'closed';
}

function endedPull(piece: Piece, task: Task): string | null {
  const pull = pullItemOf(piece, task);
  const state = pullStateOf(pull);
  return state === 'open' ? null : endedPullSentence(Number(pull?.key), state);
}

/** Someone has asked anew since, so going on with this task would pay for work that nobody waits for. */
function superseded({ tasks }: Piece, task: Task): string | null {
  const later = tasks.findLast((other) => {
    if (other.createdAt <= task.createdAt) return false;
    if (other.itemKind === 'pull_request') {
      const isAbout = other.targetPullNumber === (task.targetPullNumber ?? task.pullRequest?.number ?? null);
      return (
        isAbout && finishesWork(other) && (other.commit !== null || (awaitsInput(task) && other.outcome !== 'failed'))
      );
    }
    // The attempts that one label asks for stand beside one another.
    return (
      ['plan', 'import'].includes(task.itemKind) ||
      (task.issueKey !== null && other.correlationId !== task.correlationId)
    );
  });
  return later && !isUnderWay(task) ? `Task ${later.id} has taken the place of ${task.id}; go on with that one.` : null;
}

const unpublished = ({ id }: Task) =>
  `Task ${id} has published nothing to build on; wait for it, retry it or start a new task.`;

/** Each gives the reason why its action is not possible, or null. They decide both what is offered and what is taken. */
const rules: Record<ActionName, Rule> = {
  stop(_, { id, state }) {
    if (isTerminal(state)) return `Task ${id} has ended.`;
    return state === 'publishing'
      ? `Task ${id} is being published, which cannot be taken back; revert it afterwards.`
      : null;
  },
  reply: (piece, task) =>
    takesMessages(task) ? (endedPull(piece, task) ?? superseded(piece, task)) : replyRefusal(task).message,
  retry(piece, task) {
    const { id, itemKind, outcome } = task;
    if (!isTerminal(task.state)) return `Task ${id} is still ${task.state}; wait for it to end, or stop it first.`;
    if (task.replacedByTaskId) return `Task ${id} was already continued by ${task.replacedByTaskId}; retry that one.`;
    if (itemKind === 'automation_run') return `Task ${id} belongs to a run of an automation; run the automation again.`;
    if (itemKind === 'replay') return `Task ${id} belongs to a replay; continue the replay.`;
    if (task.jobType === 'processSystemTask') return `Task ${id} is a revert; ask for the revert again.`;
    if (itemKind === 'plan' && !['approval', 'failed'].includes(piece.head.reason ?? ''))
      return `Task ${id} belongs to a plan that is not open for drafting now.`;
    if (startsOver(piece, task))
      return superseded({ ...piece, tasks: piece.tasks.filter(({ itemKind }) => itemKind !== 'pull_request') }, task);
    if (outcome !== 'done' && outcome !== 'needs_review' && outcome !== 'answered')
      return endedPull(piece, task) ?? superseded(piece, task);
    return (
      endedPull(piece, task) ??
      `Task ${id} is finished; ${task.commit ? 'ask for more in a follow-up' : 'start a new task'}.`
    );
  },
  follow_up(piece, task) {
    if (!task.commit && task.targetPullNumber === null) return unpublished(task);
    if (!piece.repository.watched)
      return `${piece.repository.name} is not watched; add it, or start a new task in one that is.`;
    return endedPull(piece, task);
  },
  revert(piece, task) {
    if (!task.commit) return `Task ${task.id} pushed no commit; name the task that pushed the one to undo.`;
    if (task.jobType === 'processMergeConflict')
      return 'A merge of the base cannot be undone; ask for a follow-up instead.';
    const revert = revertOf(piece.tasks, task);
    return revert ? `Task ${task.id} was already reverted by ${revert.id}.` : endedPull(piece, task);
  },
};

export function requireAction(name: ActionName, piece: Piece, task: Task): void {
  if (piece.isRemoved && name !== 'stop') throw repositoryRemoved(piece.repository.name);
  const refusal = rules[name](piece, task);
  if (refusal) throw new PullwrightError('conflict', refusal);
}

/** What can be done now, for the newest task first. */
export function actionsOf(piece: Piece): WorkItemAction[] {
  if (piece.isRemoved) return [];
  const isBusy = piece.tasks.some(isUnderWay);
  const actions: WorkItemAction[] = [];
  for (const task of piece.tasks.toReversed()) {
    const hasLaterCommit = piece.tasks.some(
      (other) => other.workId === task.workId && other.commit && other.createdAt > task.createdAt,
    );
    const offered: Record<ActionName, boolean> = {
      stop: true,
      reply: true,
      retry: !isUnderWay(task) && !wasWithdrawn(task) && piece.head.reason !== 'withdrawn',
      follow_up: !isUnderWay(task) && !actions.some(({ name }) => name === 'follow_up'),
      revert: !isBusy && !hasLaterCommit,
    };
    for (const name of workItemActionSchema.shape.name.options) {
      if (!offered[name] || rules[name](piece, task)) continue;
      actions.push({ name, taskId: task.id, startsOver: name === 'retry' && startsOver(piece, task) });
    }
  }
  return actions;
}
