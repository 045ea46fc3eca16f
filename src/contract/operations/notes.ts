import { z } from 'zod';
import { NOTE_LIMITS, noteSchema } from '../note.js';
import { idempotent } from './idempotent.js';
import { nameSchema, noFields, type Operation } from './operation.js';
import { numberSchema, proseSchema } from './work-fields.js';

const repository = nameSchema.describe('An id, `owner/name`, or what was given when the repository was added.');
const text = proseSchema(NOTE_LIMITS.textLength);
const paths = z
  .array(
    z
      .string()
      .trim()
      .regex(/^\P{Cc}{1,200}$/u, 'give a path or glob on one line'),
  )
  .max(NOTE_LIMITS.paths)
  .describe('Globs of the files that it is about; empty for all.');
const revision = z.int().optional().describe('Refuse unless the note is still at this revision.');

export const noteOperations = {
  listNotes: {
    method: 'GET',
    path: '/api/repositories/:repository/notes',
    summary: 'List the notes that every task of a repository gets, and the lessons that agents propose',
    permission: 'tasks.read',
    mcp: 'list_notes',
    input: z.strictObject({ repository }),
    output: z.object({ notes: z.array(noteSchema) }),
  },
  addNote: idempotent({
    method: 'POST',
    path: '/api/repositories/:repository/notes',
    summary: 'Add a note for every later task and review of a repository',
    permission: 'tasks.run',
    audited: ['paths'],
    mcp: 'add_note',
    input: z.strictObject({ repository, text, paths: paths.default([]) }),
    output: noteSchema,
  }),
  updateNote: {
    method: 'PATCH',
    path: '/api/repositories/:repository/notes/:id',
    summary: 'Edit a note',
    permission: 'tasks.run',
    audited: ['paths'],
    mcp: 'update_note',
    input: z.strictObject({ repository, id: numberSchema, revision, text: text.optional(), paths: paths.optional() }),
    output: noteSchema,
  },
  acceptNote: {
    method: 'POST',
    path: '/api/repositories/:repository/notes/:id/accept',
    summary: "Make an agent's proposed lesson a note",
    permission: 'tasks.run',
    audited: [],
    mcp: 'accept_note',
    input: z.strictObject({ repository, id: numberSchema, revision }),
    output: noteSchema,
  },
  removeNote: {
    method: 'DELETE',
    path: '/api/repositories/:repository/notes/:id',
    summary: 'Remove a note, or turn a proposed lesson down',
    permission: 'tasks.run',
    audited: [],
    mcp: 'remove_note',
    input: z.strictObject({ repository, id: numberSchema }),
    output: noFields,
  },
} satisfies Record<string, Operation>;
