import { z } from 'zod';
import { proofSchema } from './proof.js';
import { taskSummarySchema, usageSchema } from './task.js';

export const MAX_GOAL_MESSAGE_LENGTH = 10_000;

/** `stopped` is by a limit, and `failed` by a fault. Those, `needs_input` and `cancelled` can be resumed. */
const goalStatusSchema = z.enum([
  'active',
  'paused',
  'done',
  'needs_review',
  'needs_input',
  'stopped',
  'failed',
  'cancelled',
]);
export type GoalStatus = z.infer<typeof goalStatusSchema>;

/** With `needs_review` it is reached too, but its pull request has concerns. */
export const isReached = (status: GoalStatus) => status === 'done' || status === 'needs_review';

const goalRoundSchema = z.object({
  number: z.number(),
  at: z.string(),
  taskId: z.string(),
  /** The agent's own words. */
  note: z.string(),
  /** The checkpoint; null when the round changed nothing. */
  commit: z.string().nullable(),
  proof: proofSchema.shape.status,
  saidDone: z.boolean(),
});
export type GoalRound = z.infer<typeof goalRoundSchema>;

const goalMessageSchema = z.object({
  id: z.number(),
  at: z.string(),
  author: z.string().nullable(),
  text: z.string(),
  /** The round that took it up; null until that round is over. */
  round: z.number().nullable(),
});
export type GoalMessage = z.infer<typeof goalMessageSchema>;

export const goalSchema = z.object({
  id: z.number(),
  repository: z.string(),
  repositoryId: z.string(),
  title: z.string(),
  status: goalStatusSchema,
  /** Why it stopped or failed. */
  error: z.string().nullable(),
  roundCount: z.number(),
  /** Null until the first checkpoint. */
  branch: z.string().nullable(),
  pullRequest: taskSummarySchema.shape.pullRequest,
  /** Of all its tasks together. */
  usage: usageSchema,
  maxCostUsd: z.number().nullable(),
  deadline: z.string().nullable(),
  createdBy: z.string().nullable(),
  createdAt: z.string(),
  /** The task that does its rounds. Resuming a goal that has ended starts another. */
  task: taskSummarySchema,
});
export type Goal = z.infer<typeof goalSchema>;

export const goalDetailSchema = goalSchema.extend({
  objective: z.string(),
  rounds: z.array(goalRoundSchema),
  messages: z.array(goalMessageSchema),
});
export type GoalDetail = z.infer<typeof goalDetailSchema>;
