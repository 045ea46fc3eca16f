import { z } from 'zod';
import { rankedFileSchema, repositoryIndexSchema } from '../search.js';
import { nameSchema, noFields, type Operation } from './operation.js';

const repository = nameSchema.describe('An id, `owner/name`, or what was given when the repository was added.');

export const searchOperations = {
  listIndexes: {
    method: 'GET',
    path: '/api/indexes',
    summary: "List the state of each repository's index",
    permission: 'tasks.read',
    mcp: 'list_repository_indexes',
    input: noFields,
    output: z.object({ indexes: z.array(repositoryIndexSchema) }),
  },
  getIndex: {
    method: 'GET',
    path: '/api/repositories/:repository/index',
    summary: "Read the state of a repository's index",
    permission: 'tasks.read',
    input: z.strictObject({ repository }),
    output: repositoryIndexSchema,
  },
  indexRepository: {
    method: 'POST',
    path: '/api/repositories/:repository/index',
    summary: "Queue an update of a repository's index",
    permission: 'tasks.run',
    mcp: 'index_repository',
    input: z.strictObject({
      repository,
      full: z.boolean().default(false).describe('Read every file again, not only those that changed.'),
    }),
    output: repositoryIndexSchema,
  },
  searchRepository: {
    method: 'GET',
    path: '/api/repositories/:repository/search',
    summary: "Rank a repository's files for a request, best first",
    permission: 'tasks.read',
    mcp: 'search_repository',
    input: z.strictObject({
      repository,
      query: nameSchema.describe('Words, names or a whole request. There are no operators.'),
      limit: z.number().int().min(1).max(100).default(10),
    }),
    output: z.object({
      files: z.array(rankedFileSchema.extend({ lines: z.array(z.object({ number: z.number(), text: z.string() })) })),
      index: repositoryIndexSchema,
    }),
  },
  readIndexedFile: {
    method: 'GET',
    path: '/api/repositories/:repository/file',
    summary: 'Read a file that a search has found, as it was indexed',
    permission: 'tasks.read',
    input: z.strictObject({ repository, path: z.string().min(1).max(4096) }),
    output: z.object({ text: z.string() }),
  },
} satisfies Record<string, Operation>;
