import { type ForgeWrite, type Outbox, onPull } from '../../engine/outbox/index.js';
import type { Delivery, JobContext } from '../../engine/pipeline/index.js';
import {
  type LastingConcerns,
  proofStatus,
  publicView,
  type TaskUrl,
  TITLE_LIMIT,
} from '../../engine/reports/index.js';
import type { Task } from '../../engine/tasks/index.js';
import { plainLine } from '../../platform/markdown/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { Goals } from './goals.js';
import { readNote } from './note.js';
import { goalPullRequestBody, roundComment } from './texts.js';
import { type Round, verdictOn } from './verdict.js';

export interface GoalJobParts {
  goals: Goals;
  lastingConcerns: LastingConcerns;
  outbox: Outbox;
  redactor: Redactor;
  taskUrl: TaskUrl;
}

/** Brings the pull request up to date with a round, and decides what follows it. */
export async function deliverRound(
  parts: GoalJobParts,
  { forge }: JobContext,
  goalId: number,
  task: Task,
): Promise<Delivery> {
  const { goals, outbox, redactor, taskUrl } = parts;
  const goal = await goals.detail(goalId);
  const shownTask = publicView(task, redactor);
  const { note, saidDone } = readNote(shownTask.summary);
  const round: Round = {
    number: goal.roundCount + 1,
    taskId: task.id,
    // A run that was cut short before it said anything leaves the task its earlier summary.
    note: task.incomplete && note === goal.rounds.at(-1)?.note ? '' : note,
    commit: goal.rounds.some(({ commit }) => commit === task.commit) ? null : task.commit,
    proof: task.proof.status,
    // A run that was cut short made no report, and one that says that work remains has not reached the goal.
    saidDone: saidDone && !task.incomplete,
  };
  const verdict = verdictOn({
    goal,
    task,
    rounds: [...goal.rounds.filter(({ taskId }) => taskId === task.id), round],
    unseenMessages: (await goals.conversation.unseen(goalId)).length,
    config: goals.config,
  });

  const done = verdict === 'done';
  const { pullRequests } = forge;
  const objective = redactor.redact(goal.objective);
  const shown = { goal: { ...goal, objective }, task: shownTask, round, done };
  const pull =
    task.commit && task.branch && task.baseBranch && pullRequests
      ? await pullRequests.ensure({
          headBranch: task.branch,
          baseBranch: task.baseBranch,
          title: plainLine(shown.task.title, TITLE_LIMIT) || `Goal ${goalId}`,
          body: goalPullRequestBody(shown, taskUrl, pullRequests.maxBodyLength),
          draft: !done,
        })
      : null;

  // Closed or merged during the round, it lacks this work. The next turn sees that, and ends the goal with the reason.
  const undelivered = pull?.state === 'closed' || (pull?.state === 'merged' && round.commit !== null);
  const goesOn = verdict === 'again' || (done && undelivered);
  return {
    pullRequest: pull && !task.pullRequest ? { number: pull.number, url: pull.url } : undefined,
    again: goesOn ? { at: 0, message: `Round ${round.number} is over, and the next one follows` } : undefined,
    stop: typeof verdict === 'object' ? verdict : undefined,
    async settle(trx) {
      await goals.conversation.recordRound(trx, goalId, round);
      if (!pull || !task.commit) return;
      const marker = `goal-${task.correlationId}-round-${round.number}`;
      const comment: ForgeWrite = { kind: 'comment', marker, body: roundComment(shown.round, shown.task) };
      const about = { repositoryId: task.repositoryId, subject: onPull(pull.number), taskId: task.id };
      const status = proofStatus(task, taskUrl(task.id));
      if (status) await outbox.add(trx, { ...about, write: status, topic: 'proof' });
      await outbox.add(trx, { ...about, write: comment });
    },
  };
}
