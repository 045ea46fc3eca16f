import { z } from 'zod';
import { extensionSelectionSchema } from '../extension.js';
import { logPageSchema } from '../log-entry.js';
import { llmMetricsSchema } from '../metrics.js';
import { outcomeSchema } from '../outcome.js';
import { taskDetailSchema, taskStateSchema, taskSummarySchema } from '../task.js';
import { idempotencyKeySchema, idempotent } from './idempotent.js';
import { taskIdSchema as id, nameSchema, noFields, type Operation, pageSizeSchema } from './operation.js';

const repository = nameSchema.describe('An id, `owner/name`, or what was given when the repository was added.');
const maxCostUsd = z
  .number()
  .min(0)
  .nullish()
  .describe('The spend cap in US dollars. With 0 or none, the usual cap applies.');

export const taskOperations = {
  listTasks: {
    method: 'GET',
    path: '/api/tasks',
    summary: 'List tasks, newest first',
    permission: 'tasks.read',
    mcp: 'list_tasks',
    input: z.strictObject({
      repository: repository.optional(),
      state: z.array(taskStateSchema).min(1).optional(),
      outcome: z.array(outcomeSchema).min(1).optional(),
      agent: nameSchema.optional(),
      issueNumber: z.int32().positive().optional(),
      search: z
        .string()
        .max(200)
        .optional()
        .describe(
          'Part of the title, in any letter case. A page searches 20,000 tasks, so a short one may have a `next`.',
        ),
      before: nameSchema.optional().describe('The `next` of the previous page.'),
      limit: pageSizeSchema,
    }),
    output: z.object({ tasks: z.array(taskSummarySchema), next: z.string().nullable() }),
  },
  getTask: {
    method: 'GET',
    path: '/api/tasks/:id',
    summary: 'Read a task and its timeline',
    permission: 'tasks.read',
    mcp: 'get_task',
    input: z.strictObject({ id }),
    output: taskDetailSchema,
  },
  readTaskLog: {
    method: 'GET',
    path: '/api/tasks/:id/logs',
    summary: "Read a page of a task's log",
    permission: 'tasks.read',
    mcp: 'get_task_logs',
    input: z.strictObject({
      id,
      after: z.int32().min(0).optional().describe('The `cursor` of the previous page.'),
    }),
    output: logPageSchema,
  },
  submitTask: {
    method: 'POST',
    path: '/api/task-submissions',
    summary: 'Start a task',
    permission: 'tasks.run',
    guardedFields: { extensionProfile: 'instance.manage_settings' },
    mcp: 'create_task',
    headers: { idempotencyKey: 'Idempotency-Key' },
    input: z.strictObject({
      repository,
      instruction: z.string().regex(/\S/, 'say what the agent should do').describe('Its first line is the title.'),
      baseBranch: nameSchema.nullish(),
      agent: nameSchema.nullish(),
      model: nameSchema.nullish(),
      effort: nameSchema.nullish(),
      maxCostUsd,
      extensionProfile: extensionSelectionSchema
        .nullish()
        .describe('The current revision of a profile. Needs a durable administrator.'),
      allowExtensionWrites: z
        .boolean()
        .optional()
        .describe("Include the profile's write servers. Left out, it is false."),
      idempotencyKey: idempotencyKeySchema,
    }),
    output: taskDetailSchema,
  },
  stopTask: {
    method: 'POST',
    path: '/api/tasks/:id/stop',
    summary: 'Stop a task and save its files',
    permission: 'tasks.run',
    mcp: 'stop_task',
    input: z.strictObject({ id }),
    output: taskDetailSchema,
  },
  retryTask: idempotent({
    method: 'POST',
    path: '/api/tasks/:id/retry',
    summary: 'Start a new task from the saved work of one that has ended unfinished',
    permission: 'tasks.run',
    guardedFields: { allowSecret: 'tasks.allow_secret', allowFindings: 'tasks.allow_secret' },
    mcp: 'retry_task',
    input: z.strictObject({
      id,
      agent: nameSchema.nullish().describe("Default: the task's."),
      model: nameSchema.nullish(),
      maxCostUsd,
      allowSecret: z
        .boolean()
        .optional()
        .describe(
          "Publish past the findings of the secret scanner's rules that the task shows. Needs `tasks.allow_secret`.",
        ),
      allowFindings: z
        .array(z.int().min(1))
        .min(1)
        .max(100)
        .optional()
        .describe('Publish past only the findings with these numbers. Needs `tasks.allow_secret`.'),
    }),
    output: taskDetailSchema,
  }),
  replyToTask: idempotent({
    method: 'POST',
    path: '/api/tasks/:id/reply',
    summary: "Answer a task's question, or steer one that runs; gives the task that hears it",
    permission: 'tasks.run',
    mcp: 'reply_to_task',
    input: z.strictObject({ id, text: z.string().regex(/\S/, 'write some text') }),
    output: taskDetailSchema,
  }),
  followUpTask: idempotent({
    method: 'POST',
    path: '/api/tasks/:id/followup',
    summary: "Ask for a further change, or an answer, on a task's pull request or branch",
    permission: 'tasks.run',
    mcp: 'send_task_followup',
    input: z.strictObject({
      id,
      instruction: z.string().regex(/\S/, 'say what the agent should do').describe('Its first line is the title.'),
      agent: nameSchema.nullish(),
      model: nameSchema.nullish(),
      maxCostUsd,
    }),
    output: taskDetailSchema,
  }),
  revertTask: idempotent({
    method: 'POST',
    path: '/api/tasks/:id/revert',
    summary: "Undo a task's change with a new commit on its branch",
    permission: 'tasks.run',
    mcp: 'revert_task',
    input: z.strictObject({
      id,
      expectedHead: z
        .string()
        .trim()
        .toLowerCase()
        .regex(/^[0-9a-f]{7,40}$/, 'give 7 to 40 characters of a commit id')
        .optional()
        .describe('Refuse unless the branch is at this commit. The default is where it is now.'),
    }),
    output: taskDetailSchema,
  }),
  getLlmMetrics: {
    method: 'GET',
    path: '/api/llm-metrics',
    summary: 'Total the tokens, cost, outcomes and watchdog stops of all tasks',
    permission: 'tasks.read',
    input: noFields,
    output: llmMetricsSchema,
  },
} satisfies Record<string, Operation>;
