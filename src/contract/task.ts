import { z } from 'zod';
import { artifactSchema } from './artifact.js';
import { outcomeSchema } from './outcome.js';
import { concernSchema, proofSchema } from './proof.js';
import { splitAnswer } from './tagged-answer.js';

export const activeStates = ['queued', 'waiting', 'preparing', 'running', 'proving', 'publishing'] as const;
export const terminalStates = ['completed', 'failed', 'cancelled'] as const;
export const taskStateSchema = z.enum([...activeStates, ...terminalStates]);
export type TaskState = z.infer<typeof taskStateSchema>;

export const cancelReasons = [
  'cancelled_issue_closed',
  'cancelled_label_removed',
  'cancelled_unassigned',
  'cancelled_pr_closed',
  'cancelled_by_user',
] as const;
export type CancelReason = (typeof cancelReasons)[number];

/** Why the service stopped an agent that had not finished. */
export const interruptReasons = [
  'timed_out',
  'stalled',
  'degenerate_output',
  'max_turns',
  'cost_cap_exceeded',
  'looping',
] as const;
export type InterruptReason = (typeof interruptReasons)[number];

export const terminalReasonSchema = z.enum([...cancelReasons, ...interruptReasons, 'secret_detected']);
export type TerminalReason = z.infer<typeof terminalReasonSchema>;

export const jobNameSchema = z.enum([
  'processGitHubIssue',
  'processPullRequestComment',
  'processMergeConflict',
  'processSystemTask',
  'processTaskImport',
  'processGoal',
  'processPlan',
  'processAutomation',
  'processRaceReview',
  'processRaceWinner',
  'processChecksTrial',
  'processReplayCheck',
  'processReplayAttempt',
]);
export type JobName = z.infer<typeof jobNameSchema>;

export const billingSchema = z.enum(['key', 'subscription', 'none']);
export type Billing = z.infer<typeof billingSchema>;

export const usageSchema = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  /** Null when all of it is unmetered, which is not the same as free. */
  costUsd: z.number().nullable(),
  /** Some of the cost is not a bill: a cautious price, an answer that reported no usage, or a subscription's use. */
  estimated: z.boolean(),
  /** An agent ran whose spend cannot be seen, and is not in the cost. */
  unmetered: z.boolean(),
});
export type Usage = z.infer<typeof usageSchema>;

export const taskEventSchema = z.object({
  at: z.string(),
  type: z.string(),
  /** `message`, where present, is the event as a sentence. */
  data: z.record(z.string(), z.unknown()),
});
export type TaskEvent = z.infer<typeof taskEventSchema>;

export const MAX_TODOS = 30;
export const MAX_TODO_LENGTH = 200;

export const todoSchema = z.object({ text: z.string(), status: z.enum(['pending', 'in_progress', 'completed']) });
export type Todo = z.infer<typeof todoSchema>;

function withoutTags(answer: string): string {
  const { summary, pullSummary, commitMessage, title } = splitAnswer(answer);
  return summary || pullSummary || commitMessage.trim() || title.trim();
}

export const taskSummarySchema = z.object({
  id: z.string(),
  correlationId: z.string(),
  jobType: jobNameSchema,
  repository: z.string(),
  repositoryId: z.string(),
  workItemId: z.string(),
  issueKey: z.string().nullable(),
  issueNumber: z.number().nullable(),
  title: z.string(),
  agent: z.string().nullable(),
  model: z.string().nullable(),
  baseBranch: z.string().nullable(),
  state: taskStateSchema,
  terminalReason: terminalReasonSchema.nullable(),
  /** The verdict; null until the task ends. */
  outcome: outcomeSchema.nullable(),
  /** Why a person should look. */
  concerns: z.array(concernSchema),
  /** When a task that waits is next tried. */
  resumesAt: z.string().nullable(),
  /** Why a task that was started is queued or waiting again; see `waitSentence`. */
  waitReason: z.string().nullable(),
  /** Who asked for it. Null where the service started it by itself. */
  startedBy: z.string().nullable(),
  branch: z.string().nullable(),
  commit: z.string().nullable(),
  pullRequest: z.object({ number: z.number(), url: z.string() }).nullable(),
  incomplete: z.boolean(),
  /** It was asked for an answer and no change, as for a plan or a review, and gave one. */
  answered: z.boolean(),
  /** The agent's own last words. Parsing drops the tags that are meant for the service, so nobody is shown them. */
  summary: z.string().overwrite(withoutTags).nullable(),
  /** The agent's own to-do list, where its CLI keeps one. */
  todos: z.array(todoSchema),
  proof: proofSchema,
  usage: usageSchema,
  /** With `subscription`, the cost is an estimate of what a key would have been charged. */
  billing: billingSchema.nullable(),
  /** The spend cap that this attempt is held to. */
  budgetUsd: z.number().nullable(),
  attemptNumber: z.number(),
  replacesTaskId: z.string().nullable(),
  replacedByTaskId: z.string().nullable(),
  error: z.string().nullable(),
  createdAt: z.string(),
  startedAt: z.string().nullable(),
  finishedAt: z.string().nullable(),
});
export type TaskSummary = z.infer<typeof taskSummarySchema>;

export const taskDetailSchema = taskSummarySchema.extend({
  artifacts: z.array(artifactSchema),
  events: z.array(taskEventSchema),
});
export type TaskDetail = z.infer<typeof taskDetailSchema>;

export function isTerminal(state: TaskState): boolean {
  return terminalStates.some((terminal) => terminal === state);
}

export const runningStates = ['preparing', 'running', 'proving', 'publishing'] as const;

/** Whether a worker has it. */
export const isRunning = (state: string) => runningStates.some((running) => running === state);

const waitDescriptions: Record<string, string> = {
  usage_limit: "the agent's usage limit to end",
  daily_budget: 'the daily budget, which is used up',
  capacity: 'a free place',
  disk: 'free disk space',
  worker: 'a worker that can run it',
  forge: 'the forge, which does not answer',
  connection: 'a connection that was refused',
  machine: 'the machine that has its files',
  restart: 'the service to start again',
};

export const waitSentence = (reason: string | null) =>
  `It waits for ${waitDescriptions[reason ?? ''] ?? 'its next step'}.`;

export const reasonDescriptions: Record<TerminalReason, string> = {
  timed_out: 'the run reached its time limit',
  stalled: 'the agent went silent',
  degenerate_output: 'the agent wrote only whitespace',
  max_turns: 'the agent reached its turn limit',
  cost_cap_exceeded: 'the spend cap was reached',
  looping: 'the agent kept repeating one tool call with the same result',
  secret_detected: 'the change contains what looks like a secret',
  cancelled_issue_closed: 'the issue was closed',
  cancelled_label_removed: 'the trigger label was removed',
  cancelled_unassigned: 'the issue is no longer assigned to Pullwright',
  cancelled_pr_closed: 'the pull request was closed without merging',
  cancelled_by_user: 'an operator stopped it',
};
