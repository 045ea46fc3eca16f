import { z } from 'zod';

export const SKILL_LIMITS = { archiveBytes: 5 * 2 ** 20, expandedBytes: 4 * 2 ** 20, entries: 256 };

const id = z.string().min(1).max(100);
const digest = z.string().regex(/^[0-9a-f]{64}$/, 'give a SHA-256 digest, as 64 hexadecimal digits');
const distinct = (names: string[]) => new Set(names.map((name) => name.toLowerCase())).size === names.length;

/** Safe in a URL's path, a TOML key and a tool's name. */
export const extensionNameSchema = z
  .string()
  .regex(/^[a-z][a-z0-9_-]{0,39}$/, 'use up to 40 lower-case letters, digits, - and _, starting with a letter');
export const capabilitySchema = z.enum(['read', 'write']);
export const toolListSchema = z
  .array(z.string().regex(/^[\w./-]{1,128}$/, 'name each tool exactly, without wildcards or spaces'))
  .min(1)
  .max(128);

/** The redactor ignores shorter values. */
export const bearerTokenSchema = z
  .string()
  .trim()
  .regex(/^[!-~]{8,8192}$/, 'give the token alone, without "Bearer": at least 8 characters and no spaces');

export const fixedHttpsUrlSchema = z
  .url({ protocol: /^https$/, error: 'give an https address', abort: true })
  .max(2048)
  .refine((url) => !/[?#]/.test(url), 'leave out the query and the fragment')
  .refine((url) => !new URL(url).username && !new URL(url).password, 'leave out credentials; use the bearer token');

const serverFields = {
  name: extensionNameSchema,
  enabled: z.boolean().default(true),
  tools: toolListSchema,
  capability: capabilitySchema,
};

const httpsFields = {
  kind: z.literal('https'),
  ...serverFields,
  url: fixedHttpsUrlSchema.refine((url) => new URL(url).port === '', 'use port 443'),
  streaming: z.boolean().default(false).describe('Accept event streams, and keep a session with the server.'),
};

const catalogServerSchema = z.strictObject({
  kind: z.literal('catalog'),
  ...serverFields,
  catalogId: extensionNameSchema,
  digest,
});

const serverInputSchema = z.discriminatedUnion('kind', [
  z.strictObject({
    ...httpsFields,
    bearerToken: bearerTokenSchema
      .nullish()
      .describe('Write-only. Left out, the token is kept while the name and the URL stay the same; null removes it.'),
  }),
  catalogServerSchema,
]);

const serverSchema = z.discriminatedUnion('kind', [
  z.object({
    ...httpsFields,
    /** With a field that is not configured, the token was erased by an export. */
    authentication: z.object({ fields: z.array(z.literal('bearerToken')), configured: z.boolean() }),
  }),
  catalogServerSchema,
]);
export type ExtensionServer = z.infer<typeof serverSchema>;

const profileFields = {
  name: z
    .string()
    .trim()
    .regex(/^\P{Cc}{1,100}$/u, 'give one line of up to 100 characters'),
  enabled: z.boolean().default(true),
  agents: z.array(id).max(100).default([]).describe('The aliases that may use it; empty means all.'),
  repositoryIds: z.array(id).max(500).default([]).describe('The repositories that may use it; empty means all.'),
  skills: z.array(z.strictObject({ id, digest })).max(16).default([]),
};

export const profileInputSchema = z.strictObject({
  ...profileFields,
  servers: z
    .array(serverInputSchema)
    .max(16)
    .refine((servers) => distinct(servers.map(({ name }) => name)), 'give each server a name of its own')
    .default([]),
});
export type ExtensionProfileInput = z.infer<typeof profileInputSchema>;

export const extensionSelectionSchema = z.strictObject({
  instanceId: id,
  profileId: id,
  revision: z.int32().positive(),
});
export type ExtensionSelection = z.infer<typeof extensionSelectionSchema>;

/** One immutable revision. */
export const extensionProfileSchema = z.object({
  ...extensionSelectionSchema.shape,
  ...profileFields,
  servers: z.array(serverSchema),
  actorId: z.string(),
  /** When the profile was made. */
  createdAt: z.string(),
  /** When this revision was saved. */
  savedAt: z.string(),
  deletedAt: z.string().nullable(),
});
export type ExtensionProfile = z.infer<typeof extensionProfileSchema>;

export const selectionOf = ({ instanceId, profileId, revision }: ExtensionSelection): ExtensionSelection => ({
  instanceId,
  profileId,
  revision,
});

/** The input that saves this revision again, with its tokens. */
export function profileInputOf(profile: ExtensionProfile): ExtensionProfileInput {
  const { name, enabled, agents, repositoryIds, skills } = profile;
  const servers = profile.servers.map((server) => {
    if (server.kind === 'catalog') return server;
    const { authentication: _, ...input } = server;
    return input;
  });
  return { name, enabled, agents, repositoryIds, skills, servers };
}

export const catalogItemSchema = z.object({
  id: z.string(),
  digest,
  tools: z.array(z.string()),
  capability: capabilitySchema,
  secrets: z.object({ count: z.number(), configured: z.boolean() }),
});
export type CatalogItem = z.infer<typeof catalogItemSchema>;

export const skillBundleSchema = z.object({
  id: z.string(),
  digest,
  name: z.string(),
  description: z.string(),
  /** What the skill says that it needs. Nothing is installed or granted for it. */
  requirements: z.array(z.string()),
  source: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('archive'), fileName: z.string().nullable(), sha256: digest }),
    z.object({ kind: z.literal('repository'), repository: z.string(), commit: z.string(), directory: z.string() }),
  ]),
  files: z.number(),
  bytes: z.number(),
  actorId: z.string(),
  createdAt: z.string(),
});
export type SkillBundle = z.infer<typeof skillBundleSchema>;

export function describeSkillSource({ source }: SkillBundle): string {
  if (source.kind === 'archive') return `archive ${source.fileName ?? source.sha256.slice(0, 12)}`;
  return `${source.repository}@${source.commit}:${source.directory}`;
}
