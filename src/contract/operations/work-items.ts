import { z } from 'zod';
import { taskSummarySchema } from '../task.js';
import { workItemActionSchema, workItemKindSchema, workItemSchema, workItemStateSchema } from '../work-item.js';
import { type Operation, pageSizeSchema } from './operation.js';

const itemId = z.string().min(1).max(100);

export const workItemOperations = {
  listWorkItems: {
    method: 'GET',
    path: '/api/work-items',
    summary: 'List what was asked for, newest first',
    permission: 'tasks.read',
    mcp: 'list_work_items',
    input: z.strictObject({
      repository: z.string().min(1).optional(),
      kind: workItemKindSchema.optional(),
      state: workItemStateSchema.optional(),
      before: itemId.optional().describe('The `next` of the previous page.'),
      limit: pageSizeSchema,
    }),
    output: z.object({ items: z.array(workItemSchema), next: z.string().nullable() }),
  },
  getWorkItem: {
    method: 'GET',
    path: '/api/work-items/:id',
    summary: 'Read a work item, with its tasks, the items under it and what can be done now',
    permission: 'tasks.read',
    mcp: 'get_work_item',
    input: z.strictObject({ id: itemId }),
    output: workItemSchema.extend({
      tasks: z.array(taskSummarySchema),
      children: z.array(workItemSchema),
      actions: z.array(workItemActionSchema),
    }),
  },
} satisfies Record<string, Operation>;
