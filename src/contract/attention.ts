import { z } from 'zod';
import { taskSummarySchema } from './task.js';

/** Why something waits for a person. */
export const attentionNames = {
  connection: 'Connection is down',
  host_denied: 'Blocked host',
  needs_input: 'Needs input',
  approval: 'Awaits approval',
  needs_review: 'Needs review',
  merge: 'Awaits a merge',
  checks_failed: 'Checks failed',
  incomplete: 'Incomplete',
  no_changes: 'No changes',
  failed: 'Failed',
  stuck: 'Held up',
  paused: 'Paused by a fault',
  waiting: 'Waiting',
  lesson: 'Proposed lesson',
} as const;
export type AttentionReason = keyof typeof attentionNames;
const reasonSchema = z.enum(Object.keys(attentionNames) as AttentionReason[]);

export const attentionEntrySchema = z.object({
  id: z.string().describe('What to pass to `dismissAttention`. It names this occurrence, not a later one.'),
  reason: reasonSchema,
  title: z.string(),
  detail: z.string().describe('Why, in a sentence.'),
  repository: z.string().nullable(),
  workItemId: z.string().nullable(),
  task: taskSummarySchema.nullable(),
  since: z.string(),
  path: z.string().describe('Its page in the web UI.'),
  action: z
    .object({
      name: z.enum(['reply', 'retry', 'follow_up', 'allow_host', 'review', 'approve', 'accept_note', 'mend', 'open']),
      label: z.string(),
      url: z.string().describe('Where to do it: a path of the web UI, or an address on the forge.'),
    })
    .describe('The one action that settles it.'),
});
export type AttentionEntry = z.infer<typeof attentionEntrySchema>;

export const attentionCountsSchema = z.object({
  total: z.number(),
  byReason: z.partialRecord(reasonSchema, z.number()),
});
export type AttentionCounts = z.infer<typeof attentionCountsSchema>;

/** The same words on the dashboard, in the inbox and in the terminal. */
export function describeAttention({ byReason }: AttentionCounts): string {
  const parts = reasonSchema.options.flatMap((reason) =>
    byReason[reason] ? `${attentionNames[reason].toLowerCase()}: ${byReason[reason]}` : [],
  );
  return parts.join(', ') || 'all clear';
}
