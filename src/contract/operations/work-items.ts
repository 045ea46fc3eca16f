import { z } from 'zod';
import { workDetailSchema, workItemKindSchema, workItemStateSchema, workSummarySchema } from '../work-item.js';
import { nameSchema, type Operation, pageSizeSchema } from './operation.js';

const itemId = z.string().min(1).max(100);

export const workItemOperations = {
  listWorkItems: {
    method: 'GET',
    path: '/api/work-items',
    summary:
      'List what was asked for, newest first; races and our pull requests are part of the work that they came of',
    permission: 'tasks.read',
    mcp: 'list_work_items',
    input: z.strictObject({
      repository: z.string().min(1).optional(),
      kind: workItemKindSchema.optional(),
      state: workItemStateSchema.optional(),
      reason: z.string().max(100).optional().describe('Such as an outcome.'),
      agent: nameSchema.optional(),
      search: z.string().max(200).optional().describe('Part of the title, in any letter case.'),
      before: itemId.optional().describe('The `next` of the previous page.'),
      limit: pageSizeSchema,
    }),
    output: z.object({ items: z.array(workSummarySchema), next: z.string().nullable() }),
  },
  getWorkItem: {
    method: 'GET',
    path: '/api/work-items/:id',
    summary:
      'Read the whole piece of work that an item is part of: its tasks, its conversation and what can be done now',
    permission: 'tasks.read',
    mcp: 'get_work_item',
    input: z.strictObject({ id: itemId }),
    output: workDetailSchema,
  },
} satisfies Record<string, Operation>;
