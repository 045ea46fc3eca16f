import { z } from 'zod';
import { issueLinkSchema } from './issue.js';
import { usageSchema } from './task.js';

export const IMPORT_LIMITS = { bytes: 1024 * 1024, items: 200, titleLength: 255, bodyLength: 60_000 };

/** `text` is prose, which an agent turns into issues. The others need no model. */
export const importFormats = ['markdown', 'csv', 'json', 'text'] as const;
export type ImportFormat = (typeof importFormats)[number];

const formatByEnding = new Map<string, ImportFormat>([
  ['md', 'markdown'],
  ['markdown', 'markdown'],
  ['csv', 'csv'],
  ['tsv', 'csv'],
  ['json', 'json'],
]);

export function formatOfFile(name: string): ImportFormat | undefined {
  return formatByEnding.get(/\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? '');
}

/** What counts as a task in Markdown. */
export const readingNames = { items: 'Each list item', sections: 'Each heading', tables: 'Each row of a table' };
const readingSchema = z.enum(['items', 'sections', 'tables']);
export type ListReading = z.infer<typeof readingSchema>;

/** How to read a list, where the service's own choice is wrong. */
export const listChoicesSchema = z.object({
  reading: readingSchema.optional(),
  titleColumn: z.string().max(200).optional().describe("A column's name."),
  bodyColumn: z.string().max(200).optional().describe("A column's name; empty for none."),
});
export type ListChoices = z.infer<typeof listChoicesSchema>;

/** How a list was read, and how else it can be. */
export const listLayoutSchema = listChoicesSchema.extend({
  readings: z.array(readingSchema).optional(),
  columns: z.array(z.string()).optional(),
});
export type ListLayout = z.infer<typeof listLayoutSchema>;

export const importItemSchema = z.object({
  title: z.string(),
  body: z.string(),
  finished: z.boolean().describe('Its row says that it is done or cancelled, so it is created only if it is chosen.'),
  /** `created` also when an earlier import created it. */
  state: z.enum(['new', 'creating', 'created', 'failed']),
  issue: issueLinkSchema.nullable(),
  /** Why it failed or, while it is `creating`, why it has to wait. */
  error: z.string().nullable(),
});
export type ImportItem = z.infer<typeof importItemSchema>;

export const taskImportSchema = z.object({
  id: z.string(),
  repository: z.string(),
  repositoryId: z.string(),
  format: z.enum(importFormats),
  /** `preview` while any item is new, and `done` when all are issues. */
  status: z.enum(['drafting', 'preview', 'creating', 'done', 'failed']),
  items: z.array(importItemSchema),
  layout: listLayoutSchema,
  /** What was left out of the list, as sentences. */
  notes: z.array(z.string()),
  /** The task that drafts the issues of a `text`, and what it spent. */
  taskId: z.string().nullable(),
  usage: usageSchema.nullable(),
  error: z.string().nullable(),
});
export type TaskImport = z.infer<typeof taskImportSchema>;
