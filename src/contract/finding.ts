import { z } from 'zod';

/** One line of `pullwright doctor`. */
export const findingSchema = z.object({
  subject: z.string(),
  status: z.enum(['ok', 'warning', 'problem']),
  detail: z.string(),
  remedy: z.string().optional(),
});
export type Finding = z.infer<typeof findingSchema>;
