import { z } from 'zod';
import { goalDetailSchema, goalSchema, MAX_GOAL_MESSAGE_LENGTH } from '../goal.js';
import { idempotent } from './idempotent.js';
import type { Operation } from './operation.js';
import { listFields, numberSchema, proseSchema, startFields } from './work-fields.js';

const id = numberSchema.describe("The goal's number.");
const limits = {
  maxCostUsd: z
    .number()
    .min(0)
    .nullish()
    .describe("The whole goal's budget in US dollars. With none, a task's usual cap."),
  deadline: z.iso.datetime({ offset: true }).nullish().describe('When it stops, done or not.'),
};
const change = {
  method: 'POST',
  permission: 'tasks.run',
  input: z.strictObject({ id }),
  output: goalDetailSchema,
} as const;

export const goalOperations = {
  listGoals: {
    method: 'GET',
    path: '/api/goals',
    summary: 'List goals, newest first',
    permission: 'tasks.read',
    mcp: 'list_goals',
    input: z.strictObject(listFields),
    output: z.object({ goals: z.array(goalSchema), next: z.number().nullable() }),
  },
  getGoal: {
    method: 'GET',
    path: '/api/goals/:id',
    summary: 'Read a goal, with its rounds and messages',
    permission: 'tasks.read',
    mcp: 'get_goal',
    input: z.strictObject({ id }),
    output: goalDetailSchema,
  },
  createGoal: {
    ...change,
    path: '/api/goals',
    summary: 'Start working toward an objective, in rounds, on one branch and one draft pull request',
    mcp: 'create_goal',
    headers: { idempotencyKey: 'Idempotency-Key' },
    input: z.strictObject({
      ...startFields,
      objective: proseSchema(100_000).describe('Its first line is the title.'),
      ...limits,
      extensionProfile: z
        .null('goals cannot use an extension profile; leave it out, or submit a task')
        .optional()
        .describe('Goals refuse extension profiles.'),
    }),
  },
  sendGoalInput: idempotent({
    ...change,
    path: '/api/goals/:id/messages',
    summary: "Send a message to a goal's agent",
    mcp: 'send_goal_input',
    input: z.strictObject({
      id,
      message: proseSchema(MAX_GOAL_MESSAGE_LENGTH),
      interrupt: z.boolean().default(false).describe('Stop the agent to hand it over now, not at the next round.'),
    }),
  }),
  pauseGoal: {
    ...change,
    path: '/api/goals/:id/pause',
    summary: 'Stop the agent, keeping its files and its session',
    mcp: 'pause_goal',
  },
  resumeGoal: idempotent({
    ...change,
    path: '/api/goals/:id/resume',
    summary: 'Go on with a goal that is paused, stopped, failed or cancelled',
    mcp: 'resume_goal',
    input: z.strictObject({ id, ...limits }),
  }),
  cancelGoal: {
    ...change,
    path: '/api/goals/:id/cancel',
    summary: 'End a goal; its branch and pull request stay',
    mcp: 'cancel_goal',
  },
} satisfies Record<string, Operation>;
