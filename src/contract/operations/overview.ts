import { z } from 'zod';
import { attentionCountsSchema, attentionEntrySchema } from '../attention.js';
import { figuresSchema } from '../figures.js';
import { nameSchema, noFields, type Operation, pageSizeSchema } from './operation.js';

export const overviewOperations = {
  listAttention: {
    method: 'GET',
    path: '/api/attention',
    summary: 'List all that waits for a person, each with its reason and the action that settles it',
    permission: 'tasks.read',
    mcp: 'list_attention',
    input: z.strictObject({
      before: nameSchema.optional().describe('The `next` of the previous page.'),
      limit: pageSizeSchema,
    }),
    output: attentionCountsSchema.extend({ entries: z.array(attentionEntrySchema), next: z.string().nullable() }),
  },
  dismissAttention: {
    method: 'POST',
    path: '/api/attention/:id/dismiss',
    summary: 'Take an entry off the list, for everyone, until something new happens to it',
    permission: 'tasks.run',
    mcp: 'dismiss_attention',
    input: z.strictObject({ id: nameSchema.describe("The entry's id, or a work item's.") }),
    output: noFields,
  },
  getFigures: {
    method: 'GET',
    path: '/api/figures',
    summary: 'Count pull requests opened, merged and closed, with time and cost, by repository, agent and model',
    permission: 'tasks.read',
    mcp: 'get_figures',
    input: z.strictObject({
      repository: nameSchema.optional(),
      days: z.number().int().min(1).max(3660).optional().describe('Only what began in so many days. Default: all.'),
    }),
    output: figuresSchema,
  },
} satisfies Record<string, Operation>;
