import { z } from 'zod';
import { attentionCountsSchema } from '../attention.js';
import { inboxItemSchema } from '../inbox-item.js';
import { MAX_PAGE_SIZE, noFields, type Operation, pageSizeSchema } from './operation.js';

const itemId = z.int32().positive();

export const inboxOperations = {
  listInbox: {
    method: 'GET',
    path: '/api/inbox',
    summary: 'List notifications, newest first',
    permission: 'tasks.read',
    input: z.strictObject({
      unreadOnly: z.boolean().optional(),
      before: itemId.optional().describe('The `next` of the previous page.'),
      limit: pageSizeSchema,
    }),
    output: z.object({
      items: z.array(inboxItemSchema),
      next: z.number().nullable(),
      unread: z.number(),
      attentionCounts: attentionCountsSchema,
    }),
  },
  markInboxRead: {
    method: 'POST',
    path: '/api/inbox/read',
    summary: 'Mark notifications as read, for yourself',
    permission: 'tasks.run',
    input: z.strictObject({
      ids: z.array(itemId).min(1).max(MAX_PAGE_SIZE).optional().describe('Without it, all of them.'),
    }),
    output: noFields,
  },
} satisfies Record<string, Operation>;
