import { z } from 'zod';

export const inboxItemSchema = z.object({
  id: z.number(),
  at: z.string(),
  severity: z.enum(['info', 'warning', 'error']),
  title: z.string(),
  body: z.string(),
  taskId: z.string().nullable(),
  repositoryId: z.string().nullable(),
  terminalReason: z.string().nullable(),
  path: z.string().describe("Its subject's page in the web UI."),
  read: z.boolean().describe('By the caller.'),
});
export type InboxItem = z.infer<typeof inboxItemSchema>;
