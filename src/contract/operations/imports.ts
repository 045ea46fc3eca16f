import { z } from 'zod';
import { IMPORT_LIMITS, importFormats, listChoicesSchema, taskImportSchema } from '../task-import.js';
import { idempotent } from './idempotent.js';
import { nameSchema, type Operation } from './operation.js';

const id = nameSchema.describe("The import's id, from its preview.");

export const importOperations = {
  previewImport: idempotent({
    method: 'POST',
    path: '/api/import-tasks',
    summary: 'Preview the issues that a list or a text would become; nothing is created until that is approved',
    permission: 'tasks.run',
    mcp: 'import_tasks',
    input: z.strictObject({
      repository: nameSchema.describe('An id, `owner/name`, or what was given when the repository was added.'),
      taskDescription: z.string().describe('A Markdown list, CSV or JSON with `title` and `body`, or prose.'),
      format: z
        .enum(importFormats)
        .optional()
        .describe('Default: told from the content. Prose needs `text`, which starts an agent.'),
      ...listChoicesSchema.shape,
      agent: nameSchema.optional().describe('For `text`: an alias or a type.'),
      model: nameSchema.optional(),
      maxCostUsd: z.number().min(0).optional(),
    }),
    output: taskImportSchema,
  }),
  rereadImport: {
    method: 'POST',
    path: '/api/import-tasks/:id/reading',
    summary: "Preview an import's list again, with other columns or another reading; gives another import",
    permission: 'tasks.run',
    mcp: 'reread_task_import',
    input: listChoicesSchema.extend({ id }).strict(),
    output: taskImportSchema,
  },
  getImport: {
    method: 'GET',
    path: '/api/import-tasks/:id',
    summary: 'Read an import: its preview, and the issues created so far',
    permission: 'tasks.read',
    mcp: 'get_task_import',
    input: z.strictObject({ id }),
    output: taskImportSchema,
  },
  approveImport: idempotent({
    method: 'POST',
    path: '/api/import-tasks/:id/approve',
    summary: "Create an import's issues, each once however often this is called",
    permission: 'tasks.run',
    mcp: 'approve_task_import',
    input: z.strictObject({
      id,
      items: z
        .array(z.number().int().min(1))
        .max(IMPORT_LIMITS.items)
        .optional()
        .describe('Positions in the preview, from 1. Default: all but the finished ones.'),
      labels: z
        .array(z.string().trim().min(1).max(50))
        .max(20)
        .default([])
        .describe('For each new issue. A trigger label starts the work.'),
    }),
    output: taskImportSchema,
  }),
} satisfies Record<string, Operation>;
