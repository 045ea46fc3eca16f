import { z } from 'zod';
import { attentionNames } from './attention.js';
import { taskSummarySchema, usageSchema } from './task.js';

export const workItemKindSchema = z.enum([
  'issue',
  'submission',
  'pull_request',
  'race',
  'goal',
  'plan',
  'import',
  'automation_run',
  'checks_trial',
  'replay',
]);
export type WorkItemKind = z.infer<typeof workItemKindSchema>;

export const workItemStateSchema = z.enum(['working', 'waiting', 'needs_person', 'done', 'merged', 'closed']);
export type WorkItemState = z.infer<typeof workItemStateSchema>;

/** What a person asked for. Each task is one attempt at a work item. */
export const workItemSchema = z.object({
  id: z.string(),
  kind: workItemKindSchema,
  repositoryId: z.string(),
  key: z.string().describe("Its name among those of its kind, such as an issue's key or a pull request's number."),
  parentId: z.string().nullable(),
  title: z.string(),
  state: workItemStateSchema,
  reason: z.string().nullable().describe('Why it waits, needs a person or is closed: an outcome, or a word like one.'),
  createdAt: z.string(),
  updatedAt: z.string(),
});
export type WorkItem = z.infer<typeof workItemSchema> & {
  dismissedAt: number | null;
  /** The one member who may decide on it. */
  ownerId: string | null;
  /** The item whose agent asked for this one. */
  originId: string | null;
};

export const workItemActionSchema = z.object({
  name: z.enum(['stop', 'reply', 'retry', 'follow_up', 'revert']),
  taskId: z.string(),
  startsOver: z.boolean().describe('A retry that begins again on a new branch, since its pull request was closed.'),
});
export type WorkItemAction = z.infer<typeof workItemActionSchema>;

/** An item together with the races and pull requests under it. */
export const workSummarySchema = workItemSchema.extend({
  repository: z.string(),
  startedBy: z.string().nullable(),
  agent: z.string().nullable(),
  taskCount: z.number(),
  pullRequests: z.array(z.object({ number: z.number(), url: z.string(), state: z.enum(['open', 'merged', 'closed']) })),
  usage: usageSchema,
});
export type WorkSummary = z.infer<typeof workSummarySchema>;

const relatedSchema = workItemSchema.pick({ id: true, kind: true, title: true, state: true, reason: true });

export const workDetailSchema = workSummarySchema.extend({
  path: z.string().nullable().describe("The web UI's page of the plan, goal, import or automation's run."),
  origin: relatedSchema.nullable().describe("The plan or automation's run that it came from."),
  results: z.array(relatedSchema).describe('The work that came from it.'),
  children: z.array(workItemSchema),
  tasks: z.array(
    taskSummarySchema.extend({
      role: z.enum(['attempt', 'retry', 'follow_up', 'review', 'merge', 'revert']),
      request: z.string().nullable().describe('What a person wrote to ask for it.'),
      revertedByTaskId: z.string().nullable(),
    }),
  ),
  messages: z.array(
    z.object({
      id: z.number(),
      taskId: z.string(),
      author: z.string(),
      body: z.string(),
      at: z.string(),
      url: z.string().nullable(),
      isHeard: z.boolean(),
    }),
  ),
  actions: z.array(workItemActionSchema),
});
export type WorkDetail = z.infer<typeof workDetailSchema>;

const stateNames: Record<WorkItemState, string> = {
  working: 'Working',
  waiting: 'Waiting',
  needs_person: 'Needs you',
  done: 'Done',
  merged: 'Merged',
  closed: 'Closed',
};
const reasonNames: Record<string, string> = {
  ...attentionNames,
  answered: 'Answered',
  reverted: 'Reverted',
  cancelled: 'Cancelled',
};

export function workStateName({ state, reason }: Pick<WorkItem, 'state' | 'reason'>): string {
  if (state === 'waiting') return reason === 'paused' ? 'Paused' : stateNames.waiting;
  return reasonNames[reason ?? ''] ?? stateNames[state];
}
