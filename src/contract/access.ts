import { z } from 'zod';

/** The member id of whoever runs the service: an administrator who can be neither demoted nor removed. */
export const OWNER_ID = 'owner';

export const roleSchema = z.enum(['administrator', 'member']);
export type Role = z.infer<typeof roleSchema>;

export const hostedForgeSchema = z.enum(['github', 'gitea', 'gitlab']);
export type HostedForge = z.infer<typeof hostedForgeSchema>;

export const memberSchema = z.object({
  id: z.string(),
  name: z.string(),
  role: roleSchema,
  /** The forge account that signs in as this member. Null for one who has only used links. */
  account: z.object({ forge: hostedForgeSchema, id: z.number(), login: z.string() }).nullable(),
  /** What a member may see. An administrator sees every repository. */
  repositoryIds: z.array(z.string()),
  createdAt: z.string(),
});
export type Member = z.infer<typeof memberSchema>;

export const invitationSchema = memberSchema
  .pick({ id: true, name: true, role: true, repositoryIds: true, createdAt: true })
  .extend({ expiresAt: z.string() });
export type Invitation = z.infer<typeof invitationSchema>;

export const personalTokenSchema = z.object({
  id: z.string(),
  name: z.string(),
  readOnly: z.boolean(),
  createdAt: z.string(),
  expiresAt: z.string().nullable(),
  lastUsedAt: z.string().nullable(),
});
export type PersonalToken = z.infer<typeof personalTokenSchema>;

export const auditEventSchema = z.object({
  id: z.number(),
  at: z.string(),
  memberId: z.string(),
  /** The member's name at the time. */
  actor: z.string(),
  /** An operation's name, such as `updateSetting`. */
  action: z.string(),
  /** The request's fields. One that could hold a secret is `[REDACTED]`. */
  details: z.record(z.string(), z.unknown()),
});
export type AuditEvent = z.infer<typeof auditEventSchema>;
