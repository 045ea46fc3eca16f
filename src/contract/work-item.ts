import { z } from 'zod';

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
export type WorkItem = z.infer<typeof workItemSchema>;

export const workItemActionSchema = z.object({
  name: z.enum(['stop', 'retry', 'follow_up', 'revert']),
  taskId: z.string(),
});
export type WorkItemAction = z.infer<typeof workItemActionSchema>;
