import { z } from 'zod';
import { defaultAgentSchema, portForwardSchema, repositorySchema } from '../repository.js';
import { idempotent } from './idempotent.js';
import { nameSchema, noFields, type Operation } from './operation.js';
import { revisionField, seenRevisionSchema } from './revision.js';

const repository = nameSchema.describe('An id, `owner/name`, or what was given when the repository was added.');
const secretSchema = z.object({ name: z.string(), forAgent: z.boolean() });
const labelledSchema = z.array(
  z.object({ key: z.string(), number: z.number().nullable(), title: z.string(), url: z.string() }),
);

export const repositoryOperations = {
  listRepositories: {
    method: 'GET',
    path: '/api/repositories',
    summary: 'List the watched repositories',
    permission: 'tasks.read',
    mcp: 'list_repositories',
    input: z.strictObject({ removed: z.boolean().default(false).describe('Also those that were removed.') }),
    output: z.object({ repositories: z.array(repositorySchema) }),
  },
  addRepository: idempotent({
    method: 'POST',
    path: '/api/repositories',
    summary: 'Watch a repository',
    permission: 'instance.manage_repositories',
    audited: ['source', 'forge'],
    input: z.strictObject({
      source: nameSchema.describe("A URL, `owner/name`, or an absolute path on the service's machine."),
      forge: nameSchema.optional(),
      backfill: z.boolean().default(false).describe('Also start the issues that are already labelled.'),
    }),
    output: z.object({
      repository: repositorySchema,
      alreadyLabelled: labelledSchema,
    }),
  }),
  getRepository: {
    method: 'GET',
    path: '/api/repositories/:repository',
    summary: 'Read a repository',
    permission: 'tasks.read',
    input: z.strictObject({ repository }),
    output: repositorySchema.extend(revisionField),
  },
  updateRepository: {
    method: 'PATCH',
    path: '/api/repositories/:repository',
    summary: "Change a repository's image, port forwards, allowed hosts or default agent",
    permission: 'instance.manage_repositories',
    audited: ['image', 'portForwards', 'allowedHosts', 'defaultAgent'],
    input: z.strictObject({
      repository,
      image: nameSchema.nullish(),
      portForwards: z.array(portForwardSchema).max(50).optional(),
      allowedHosts: z.array(nameSchema).max(500).optional(),
      defaultAgent: defaultAgentSchema.nullish(),
      revision: seenRevisionSchema,
    }),
    output: repositorySchema.extend(revisionField),
  },
  setRepositoryTracker: {
    method: 'PUT',
    path: '/api/repositories/:repository/tracker',
    summary: "Take a repository's issues from Linear, or from its forge again",
    permission: 'instance.manage_repositories',
    audited: ['tracker'],
    input: z.strictObject({
      repository,
      tracker: z
        .strictObject({
          kind: nameSchema.describe('`linear`.'),
          project: nameSchema.describe("A team's key, such as `ENG`, or one of its projects, such as `ENG/Checkout`."),
          allowed: z
            .array(nameSchema)
            .min(1)
            .max(100)
            .describe('Whose labels and comments count: email addresses, or `members` for all but guests and apps.'),
        })
        .nullable()
        .describe("Null for the forge's own issues."),
      revision: seenRevisionSchema,
    }),
    output: repositorySchema.extend({ ...revisionField, alreadyLabelled: labelledSchema }),
  },
  removeRepository: {
    method: 'DELETE',
    path: '/api/repositories/:repository',
    summary: 'Stop watching a repository and forget its secrets; its tasks stay',
    permission: 'instance.manage_repositories',
    input: z.strictObject({ repository }),
    output: noFields,
  },
  listRepositorySecrets: {
    method: 'GET',
    path: '/api/repositories/:repository/secrets',
    summary: "List the names of a repository's secrets",
    permission: 'instance.manage_repositories',
    input: z.strictObject({ repository }),
    output: z.object({ secrets: z.array(secretSchema) }),
  },
  setRepositorySecret: {
    method: 'PUT',
    path: '/api/repositories/:repository/secrets/:name',
    summary: 'Store a secret for setup and checks',
    permission: 'instance.manage_repositories',
    input: z.strictObject({
      repository,
      name: nameSchema,
      value: z.string().min(1),
      forAgent: z.boolean().default(false).describe("Also put it in the agent's environment."),
    }),
    output: secretSchema,
  },
  removeRepositorySecret: {
    method: 'DELETE',
    path: '/api/repositories/:repository/secrets/:name',
    summary: 'Forget a secret',
    permission: 'instance.manage_repositories',
    input: z.strictObject({ repository, name: nameSchema }),
    output: noFields,
  },
} satisfies Record<string, Operation>;
