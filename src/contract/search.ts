import { z } from 'zod';

export const repositoryIndexSchema = z.object({
  repository: z.string(),
  repositoryId: z.string(),
  /** An index that is `queued`, `indexing` or `failed` still answers from what it holds. */
  status: z.enum(['not_indexed', 'queued', 'indexing', 'indexed', 'failed']),
  branch: z.string().nullable(),
  commit: z.string().nullable(),
  files: z.number(),
  /** Binary, generated and huge files. */
  skipped: z.number(),
  indexedAt: z.string().nullable(),
  error: z.string().nullable(),
});
export type RepositoryIndex = z.infer<typeof repositoryIndexSchema>;

export const rankedFileSchema = z.object({
  path: z.string(),
  /** Comparable only within one answer. */
  score: z.number(),
  /** Names that the file declares and that share a word with the request. */
  symbols: z.array(z.string()),
});
export type RankedFile = z.infer<typeof rankedFileSchema>;
