import { z } from 'zod';
import { fenced, paragraphs, visibleText, withoutInvisibles } from '../../platform/markdown/index.js';

const HUNK_LINES = 12;

/** Something that a maintainer wrote, as it was when we took it. */
export const remarkSchema = z.object({
  /** Unique on its issue or pull request. */
  key: z.string().optional(),
  author: z.string(),
  body: z.string(),
  /** Sent through the API, where nothing in it was hidden from its author. */
  verbatim: z.boolean().optional(),
  at: z.number(),
  url: z.string().nullable(),
  uploads: z.array(z.string()),
  place: z
    .object({
      path: z.string(),
      lines: z.object({ first: z.number(), last: z.number() }).nullable(),
      side: z.enum(['old', 'new']),
      diffHunk: z.string(),
    })
    .optional(),
  thread: z.string().optional(),
});
export type Remark = z.infer<typeof remarkSchema>;

/** For a prompt: each remark with its author, its file and lines, and the code that it was written under. */
export async function remarksText(remarks: Remark[]): Promise<string> {
  const texts = [];
  for (const { key, author, body, verbatim, place, thread } of remarks) {
    const text = verbatim ? body : await visibleText(body);
    if (!text) continue;
    const hunk = place && withoutInvisibles(place.diffHunk).trimEnd().split('\n').slice(-HUNK_LINES).join('\n');
    texts.push(
      paragraphs(
        `### ${author} wrote${place ? ` on ${placeText(place)}` : ''}${thread ? ` [${key}]` : ''}`,
        !!hunk && fenced(hunk),
        text,
      ),
    );
  }
  return paragraphs(...texts);
}

export function placeText({ path, lines, side }: NonNullable<Remark['place']>): string {
  const file = withoutInvisibles(path).replaceAll('\n', ' ');
  if (!lines) return file;
  const range = lines.first === lines.last ? `line ${lines.last}` : `lines ${lines.first}-${lines.last}`;
  return `${file}, ${range}${side === 'old' ? " of the base's version" : ''}`;
}
