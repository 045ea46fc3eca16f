import { z } from 'zod';

/** For each of a task's three sources, so that none crowds out another. */
export const ARTIFACT_LIMITS = { fileBytes: 10 * 2 ** 20, sourceBytes: 50 * 2 ** 20, files: 50 };

/** A browser shows these, and none of them can hold a script. */
const MEDIA_TYPES = new Map([
  ...['png', 'gif', 'webp', 'jpeg'].map((name) => [name, `image/${name}`] as const),
  ['jpg', 'image/jpeg'],
  ...['mp4', 'webm'].map((name) => [name, `video/${name}`] as const),
  ...['txt', 'log', 'md', 'json', 'csv', 'diff'].map((name) => [name, 'text/plain; charset=utf-8'] as const),
]);

/** Null for a file that is only offered for download. */
export const mediaTypeOf = (name: string) => MEDIA_TYPES.get(/\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? '') ?? null;

export const artifactKind = (name: string) =>
  (mediaTypeOf(name)?.split('/')[0] ?? 'file') as 'image' | 'video' | 'text' | 'file';

export const artifactSchema = z.object({
  name: z.string(),
  source: z.enum(['agent', 'checks', 'base']),
  url: z.string(),
});
export type Artifact = z.infer<typeof artifactSchema>;
