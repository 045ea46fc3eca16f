import { z } from 'zod';
import {
  bearerTokenSchema,
  catalogItemSchema,
  extensionNameSchema,
  extensionProfileSchema,
  profileInputSchema,
  SKILL_LIMITS,
  skillBundleSchema,
} from '../extension.js';
import { nameSchema, noFields, type Operation } from './operation.js';

const permission = 'instance.manage_settings';
const id = nameSchema.describe("The profile's id.");
const revision = z
  .int32()
  .positive()
  .describe('The revision that was edited. If it is not the current one, nothing is saved.');

/** Each also needs a durable administrator. None is an MCP tool: an agent must not widen what agents may do. */
export const extensionOperations = {
  listExtensionProfiles: {
    method: 'GET',
    path: '/api/extensions/profiles',
    summary: 'List the current revision of each extension profile',
    permission,
    input: noFields,
    output: z.object({ profiles: z.array(extensionProfileSchema) }),
  },
  createExtensionProfile: {
    method: 'POST',
    path: '/api/extensions/profiles',
    summary: 'Make an extension profile',
    permission,
    audited: ['name'],
    input: profileInputSchema,
    output: extensionProfileSchema,
  },
  getExtensionProfile: {
    method: 'GET',
    path: '/api/extensions/profiles/:id',
    summary: "Read a profile's current revision",
    permission,
    input: z.strictObject({ id }),
    output: extensionProfileSchema,
  },
  saveExtensionProfile: {
    method: 'PUT',
    path: '/api/extensions/profiles/:id',
    summary: 'Save a new revision of a profile',
    permission,
    audited: ['name'],
    input: profileInputSchema.extend({ id, revision }),
    output: extensionProfileSchema,
  },
  replaceExtensionSecret: {
    method: 'PUT',
    path: '/api/extensions/profiles/:id/servers/:server/secret',
    summary: "Replace or remove a server's bearer token, in a new revision",
    permission,
    input: z.strictObject({ id, revision, server: extensionNameSchema, bearerToken: bearerTokenSchema.nullable() }),
    output: extensionProfileSchema,
  },
  deleteExtensionProfile: {
    method: 'DELETE',
    path: '/api/extensions/profiles/:id',
    summary: 'Refuse new selections and launches of a profile; running agents keep it',
    permission,
    input: z.strictObject({ id }),
    output: noFields,
  },
  listExtensionRevisions: {
    method: 'GET',
    path: '/api/extensions/profiles/:id/revisions',
    summary: "List a profile's revisions, newest first",
    permission,
    input: z.strictObject({ id }),
    output: z.object({ revisions: z.array(extensionProfileSchema) }),
  },
  checkExtensionProfile: {
    method: 'POST',
    path: '/api/extensions/profiles/:id/check',
    summary: "Try each of a profile's enabled HTTPS servers; local catalog tools are not run",
    permission,
    input: z.strictObject({ id }),
    output: z.object({ servers: z.array(z.object({ name: z.string(), reachable: z.boolean() })) }),
  },
  listExtensionCatalog: {
    method: 'GET',
    path: '/api/extensions/catalog',
    summary: 'List the MCP servers that the operator installed',
    permission,
    input: noFields,
    output: z.object({ entries: z.array(catalogItemSchema) }),
  },
  listSkills: {
    method: 'GET',
    path: '/api/extensions/skills',
    summary: 'List skill bundles, newest first',
    permission,
    input: noFields,
    output: z.object({ skills: z.array(skillBundleSchema) }),
  },
  removeSkill: {
    method: 'DELETE',
    path: '/api/extensions/skills/:id',
    summary: 'Delete a skill that no profile has',
    permission,
    input: z.strictObject({ id: nameSchema }),
    output: noFields,
  },
  importSkillArchive: {
    method: 'POST',
    path: '/api/extensions/skills/archive',
    summary: 'Import a skill from a tar or tar.gz archive',
    permission,
    audited: ['fileName'],
    maxRequestBytes: SKILL_LIMITS.archiveBytes + 2 * 2 ** 20,
    input: z.strictObject({
      archive: z.string().describe("The archive's bytes in base64."),
      fileName: z.string().max(255).optional(),
    }),
    output: skillBundleSchema,
  },
  importSkillFromRepository: {
    method: 'POST',
    path: '/api/extensions/skills/repository',
    summary: 'Import a skill from a folder of a watched repository, at an exact commit',
    permission,
    audited: ['repository', 'commit', 'directory'],
    input: z.strictObject({
      repository: nameSchema,
      commit: z
        .string()
        .trim()
        .toLowerCase()
        .regex(/^[0-9a-f]{40}$/, "give a commit's 40 characters; a branch or tag could move"),
      directory: z.string().trim().max(1024).default('.').describe('The folder with SKILL.md, from the root.'),
    }),
    output: skillBundleSchema,
  },
} satisfies Record<string, Operation>;
