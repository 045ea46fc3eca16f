import { isReached, isTerminal } from '../../contract/index.js';
import type { Assignment, JobContext, JobType } from '../../engine/pipeline/index.js';
import { askForProposal, branchName } from '../../engine/reports/index.js';
import type { WindUp } from '../../engine/runs/index.js';
import { paragraphs, plainLine } from '../../platform/markdown/index.js';
import { publicView } from '../issues/index.js';
import { lastingConcerns } from '../pull-requests/index.js';
import { deliverRound, type GoalJobParts } from './deliver.js';
import type { Goals } from './goals.js';
import { limitReached } from './limits.js';
import { readNote } from './note.js';
import { roundPrompt } from './prompt.js';
import { endingComment } from './texts.js';

/** Resuming wakes the task at once. This only bounds the wait of one that was resumed just as it was being parked. */
const PAUSE_RECHECK_MS = 60_000;
const OUTAGE_PAUSE_MS = 5 * 60_000;
const SUBJECT_LIMIT = 60;

/** One task does all the rounds of a goal, and goes through the pipeline once for each. */
export function goalJob(parts: GoalJobParts): JobType {
  const { goals, outbox } = parts;
  const pullState = async ({ task, forge }: JobContext) => {
    const { pullRequest } = await goals.ofTask(task);
    return pullRequest && (await forge.pullRequests?.get(pullRequest.number))?.state;
  };
  return {
    name: 'processGoal',
    replaceable: false,
    survivesWorker: true,
    withdrawal: async (context) => ((await pullState(context)) === 'closed' ? 'cancelled_pr_closed' : null),

    async hold(context) {
      const goal = await goals.ofTask(context.task);
      const limit = limitReached(goal);
      if (limit) return { stop: limit };
      if ((await pullState(context)) === 'merged') {
        const problem = "The goal's pull request was merged, and any later checkpoint is only on its branch";
        return { stop: { message: `${problem}; start another goal for what remains.` } };
      }
      if (goal.status !== 'paused') return null;
      return { wait: { state: 'waiting', reason: 'job', until: Date.now() + PAUSE_RECHECK_MS, message: 'Paused' } };
    },

    assign: (context) => assign(parts, context),

    async announce(trx, task) {
      if (!isTerminal(task.state)) return;
      const goal = await goals.ofTask(task, trx);
      // A cancelled task can still report a push, after the goal was resumed.
      if (goal.task.id !== task.id) return;
      await goals.ended(trx, goal);
      if (!goal.pullRequest || isReached(goal.status)) return;
      await outbox.add(trx, {
        repositoryId: task.repositoryId,
        number: goal.pullRequest.number,
        taskId: task.id,
        write: { kind: 'comment', marker: `goal-end-${task.id}`, body: endingComment(goal.status, task) },
      });
    },
  };
}

async function assign(parts: GoalJobParts, context: JobContext): Promise<Assignment> {
  const { goals, redactor } = parts;
  const { id, branch, roundCount } = await goals.ofTask(context.task);
  const { title } = publicView(context.task, redactor);
  return {
    baseBranch: context.task.baseBranch ?? (await context.mirror.defaultBranch()),
    target: branch
      ? { kind: 'existing_branch', branch }
      : { kind: 'new_branch', branch: branchName({ ...context.task, title }) },
    outagePauseMs: OUTAGE_PAUSE_MS,
    async request({ workspace, baseCommit }) {
      const goal = await goals.detail(id);
      await goals.conversation.markShown(id, goal.messages.at(-1)?.id ?? 0);
      return paragraphs(roundPrompt(goal), await askForProposal(workspace, baseCommit));
    },
    answerProblem: (answer) => (answer.trim() ? null : 'It was empty, and every round must end with a progress note.'),
    runOptions: async () => ({
      session: {
        kept: await goals.sessions.read(id),
        maxBytes: goals.sessions.maxBytes,
        keep: (session) => goals.sessions.keep(id, session),
      },
      // It is asked again in a moment, so one failed read must not end the run.
      windUp: () => reasonToWindUp(goals, id).catch(() => null),
    }),
    earlierConcerns: (branch) => lastingConcerns(parts.tasks, context.task, branch),
    commitMessage: ({ summary, incomplete }) =>
      (!incomplete && readNote(summary).commitMessage) ||
      `${plainLine(title, SUBJECT_LIMIT)} (round ${roundCount + 1})`,
    deliver: (task) => deliverRound(parts, context, id, task),
  };
}

async function reasonToWindUp(goals: Goals, id: number): Promise<WindUp | null> {
  const goal = await goals.get(id);
  const limit = limitReached(goal);
  // The first task's own cap is the budget, and lets the answer that reaches it end.
  if (limit && (limit.reason === 'timed_out' || goal.task.replacesTaskId)) return { kind: 'interrupted', ...limit };
  if (goal.status === 'paused') return { kind: 'yielded', message: 'The agent was stopped for a pause' };
  const urgent = (await goals.conversation.unseen(id)).some(({ interrupts }) => interrupts);
  return urgent ? { kind: 'yielded', message: 'The agent was stopped to be given a message' } : null;
}
