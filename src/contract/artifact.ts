import { z } from 'zod';

export const ARTIFACT_LIMITS = { fileBytes: 10 * 2 ** 20, taskBytes: 50 * 2 ** 20, files: 50 };

export const artifactSchema = z.object({
  name: z.string(),
  source: z.enum(['agent', 'checks', 'base']),
  url: z.string(),
});
export type Artifact = z.infer<typeof artifactSchema>;
