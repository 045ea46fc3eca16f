import { z } from 'zod';
import { type Change, defineJob, type JobContext, type JobType } from '../../engine/pipeline/index.js';
import { askForProposal, branchName, publicView } from '../../engine/reports/index.js';
import type { StopRequest } from '../../engine/runs/index.js';
import type { Database } from '../../platform/database/index.js';
import { paragraphs, plainLine } from '../../platform/markdown/index.js';
import { deliverRound, type GoalJobParts } from './deliver.js';
import type { Goals } from './goals.js';
import { limitReached } from './limits.js';
import { readNote } from './note.js';
import { roundPrompt } from './prompt.js';

const SUBJECT_LIMIT = 60;

/** One task does all the rounds of a goal, and goes through the pipeline once for each. */
export function goalJob(parts: GoalJobParts): JobType {
  const { goals } = parts;
  const pullState = async ({ task, forge }: JobContext) => {
    const { pullRequest } = await goals.ofTask(task);
    return pullRequest && (await forge.pullRequests?.get(pullRequest.number))?.state;
  };
  return defineJob({
    name: 'processGoal',
    input: z.object({ request: z.string() }),
    recovery: 'resume',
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
      const isOver = async (trx: Database) => (await goals.ofTask(context.task, trx)).status !== 'paused';
      return { wait: { state: 'waiting', reason: 'job', message: 'Paused', isOver } };
    },

    assign: (context) => assign(parts, context),
  });
}

async function assign(parts: GoalJobParts, context: JobContext): Promise<Change> {
  const { goals, redactor } = parts;
  const { id, branch, roundCount } = await goals.ofTask(context.task);
  const { title } = publicView(context.task, redactor);
  return {
    target: branch
      ? { kind: 'existing_branch', branch }
      : { kind: 'new_branch', branch: branchName({ ...context.task, title }) },
    async request({ workspace, baseCommit }) {
      const goal = await goals.detail(id);
      await goals.conversation.markShown(id, goal.messages.at(-1)?.id ?? 0);
      return paragraphs(roundPrompt(goal), await askForProposal(workspace, baseCommit));
    },
    answerProblem: (answer) => (answer.trim() ? null : 'It was empty, and every round must end with a progress note.'),
    agentOptions: async () => ({
      session: {
        kept: await goals.sessions.read(id),
        maxBytes: goals.sessions.maxBytes,
        keep: (session) => goals.sessions.keep(id, session),
      },
      // It is asked again in a moment, so one failed read must not end the run.
      stopRequest: () => stopRequestFor(goals, id).catch(() => null),
    }),
    earlierConcerns: (branch) => parts.lastingConcerns(context.task, branch),
    commitMessage: ({ summary, incomplete }) =>
      (!incomplete && readNote(summary).commitMessage) ||
      `${plainLine(title, SUBJECT_LIMIT)} (round ${roundCount + 1})`,
    deliver: (task) => deliverRound(parts, context, id, task),
  };
}

async function stopRequestFor(goals: Goals, id: number): Promise<StopRequest | null> {
  const goal = await goals.get(id);
  const limit = limitReached(goal);
  // The first task's own cap is the budget, and lets the answer that reaches it end.
  if (limit && (limit.reason === 'timed_out' || goal.task.replacesTaskId)) return { kind: 'interrupted', ...limit };
  if (goal.status === 'paused') return { kind: 'yielded', message: 'The agent was stopped for a pause' };
  const urgent = (await goals.conversation.unseen(id)).some(({ interrupts }) => interrupts);
  return urgent ? { kind: 'yielded', message: 'The agent was stopped to be given a message' } : null;
}
