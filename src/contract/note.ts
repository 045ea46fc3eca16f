import { z } from 'zod';

/** Every prompt pays for the notes again. */
export const NOTE_LIMITS = { textLength: 2000, totalLength: 16_000, paths: 20, proposals: 20 };

export const noteSchema = z.object({
  id: z.number(),
  repositoryId: z.string(),
  state: z
    .enum(['active', 'proposed'])
    .describe("An agent's lesson is `proposed`, and reaches no prompt, until it is accepted."),
  text: z.string(),
  paths: z.array(z.string()).describe('Globs of the files that it is about; empty for all.'),
  author: z.string().describe('Who gave it or accepted it; for a proposal, the agent.'),
  url: z.string().nullable().describe('The comment or pull request that it came from.'),
  taskId: z.string().nullable().describe('The task that proposed it.'),
  revision: z.number(),
  createdAt: z.string(),
});
export type Note = z.infer<typeof noteSchema>;
