import { z } from 'zod';

export const logEntrySchema = z.object({
  at: z.string(),
  /** `output` is what setup, hooks and checks print; `notice` is the service speaking. */
  kind: z.enum(['text', 'tool_start', 'tool_end', 'stderr', 'output', 'notice']),
  /** One line or several, without the last line's end. */
  text: z.string(),
  tool: z.string().optional(),
  failed: z.boolean().optional(),
});
export type LogEntry = z.infer<typeof logEntrySchema>;

export const logPageSchema = z.object({
  entries: z.array(logEntrySchema),
  /** Pass as `after` to read on. */
  cursor: z.number(),
  more: z.boolean(),
});
export type LogPage = z.infer<typeof logPageSchema>;
