import { z } from 'zod';

/** One line of `pullwright doctor`. */
export const findingSchema = z.object({
  subject: z.string(),
  status: z.enum(['ok', 'warning', 'problem']),
  detail: z.string(),
  remedy: z.string().optional(),
});
export type Finding = z.infer<typeof findingSchema>;

/** One row of `pullwright doctor --live`. A step is skipped when one that it needs has failed. */
export const liveStepSchema = findingSchema.extend({
  status: z.enum([...findingSchema.shape.status.options, 'skipped']),
});
export type LiveStep = z.infer<typeof liveStepSchema>;

/** The most that the request of `--agent` may cost. */
export const LIVE_AGENT_CAP_USD = 1;
