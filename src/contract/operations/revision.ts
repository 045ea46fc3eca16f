import { z } from 'zod';

export const seenRevisionSchema = z
  .string()
  .max(100)
  .optional()
  .describe('The `revision` that you saw. If it has changed since, nothing is saved.');

export const revisionField = { revision: z.string().describe('Differs after each change.') };
