import { z } from 'zod';
import { auditEventSchema, invitationSchema, memberSchema, roleSchema } from '../access.js';
import { labelSchema, nameSchema, noFields, type Operation, pageSizeSchema } from './operation.js';
import { revisionField, seenRevisionSchema } from './revision.js';

const permission = 'instance.manage_members' as const;
const id = nameSchema;
const repositories = z.array(nameSchema).max(500).describe('Each an id, `owner/name`, or what was given to add it.');

export const memberOperations = {
  listMembers: {
    method: 'GET',
    path: '/api/admin/members',
    summary: 'List the members',
    permission,
    input: noFields,
    output: z.object({ members: z.array(memberSchema.extend(revisionField)) }),
  },
  updateMember: {
    method: 'PATCH',
    path: '/api/admin/members/:id',
    summary: "Change a member's name, role or repositories; it holds from their next request",
    permission,
    audited: ['name', 'role', 'repositories'],
    input: z.strictObject({
      id,
      name: labelSchema.optional(),
      role: roleSchema.optional(),
      repositories: repositories.optional(),
      revision: seenRevisionSchema,
    }),
    output: memberSchema.extend(revisionField),
  },
  removeMember: {
    method: 'DELETE',
    path: '/api/admin/members/:id',
    summary: 'Remove a member, with their sessions and tokens',
    permission,
    input: z.strictObject({ id }),
    output: noFields,
  },
  createSignInLink: {
    method: 'POST',
    path: '/api/admin/members/:id/link',
    summary: "Make a one-time link that signs a member in; only the owner can make the owner's",
    permission,
    input: z.strictObject({ id }),
    output: z.object({ url: z.string(), expiresAt: z.string() }),
  },
  listInvitations: {
    method: 'GET',
    path: '/api/admin/invitations',
    summary: 'List the invitations that can still be used',
    permission,
    input: noFields,
    output: z.object({ invitations: z.array(invitationSchema) }),
  },
  createInvitation: {
    method: 'POST',
    path: '/api/admin/invitations',
    summary: 'Make a one-time link that adds a member; only this answer holds it',
    permission,
    audited: ['name', 'role', 'repositories'],
    input: z.strictObject({
      name: labelSchema,
      role: roleSchema.default('member'),
      repositories: repositories.default([]),
    }),
    output: invitationSchema.extend({ url: z.string() }),
  },
  revokeInvitation: {
    method: 'DELETE',
    path: '/api/admin/invitations/:id',
    summary: 'Withdraw an invitation',
    permission,
    input: z.strictObject({ id }),
    output: noFields,
  },
  listAuditEvents: {
    method: 'GET',
    path: '/api/admin/audit',
    summary: 'List administrative changes and sign-ins, newest first',
    permission,
    input: z.strictObject({
      before: z.int32().positive().optional().describe('The `next` of the previous page.'),
      limit: pageSizeSchema,
    }),
    output: z.object({
      events: z.array(auditEventSchema),
      names: z.record(z.string(), z.string()).describe('Of the members and repositories whose ids the details hold.'),
      next: z.number().nullable(),
    }),
  },
} satisfies Record<string, Operation>;
