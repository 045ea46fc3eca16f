import { z } from 'zod';
import { hostedForgeSchema, memberSchema, personalTokenSchema } from '../access.js';
import { labelSchema, nameSchema, noFields, type Operation, permissions, type Route } from './operation.js';

export const authOperations = {
  getSession: {
    method: 'GET',
    path: '/api/auth/session',
    summary: 'Say who is calling, and how one can sign in',
    permission: 'public',
    input: noFields,
    output: z.object({
      /** Null when nobody is signed in. */
      member: memberSchema.nullable(),
      permissions: z.array(z.enum(permissions)),
      /** A browser goes to `url` to sign in or, when signed in, to link that account. */
      signInMethods: z.array(z.object({ forge: hostedForgeSchema, url: z.string() })),
    }),
  },
  describeLink: {
    method: 'POST',
    path: '/api/auth/link/holder',
    summary: 'Say whom a one-time link would sign in, without using it up',
    permission: 'public',
    input: z.strictObject({ code: nameSchema }),
    output: z.object({ name: z.string(), isInvitation: z.boolean() }),
  },
  redeemLink: {
    method: 'POST',
    path: '/api/auth/link',
    summary: 'Sign in with a one-time link, which is `/sign-in#CODE`; sets the session cookie',
    permission: 'public',
    input: z.strictObject({ code: nameSchema }),
    output: memberSchema,
  },
  signOut: {
    method: 'POST',
    path: '/api/auth/sign-out',
    summary: "End this browser's session",
    permission: 'public',
    input: noFields,
    output: noFields,
  },
  listTokens: {
    method: 'GET',
    path: '/api/tokens',
    summary: 'List your personal tokens',
    permission: 'tasks.read',
    input: noFields,
    output: z.object({ tokens: z.array(personalTokenSchema) }),
  },
  createToken: {
    method: 'POST',
    path: '/api/tokens',
    summary: 'Make a personal token; only this answer holds its secret',
    permission: 'tasks.run',
    audited: ['name'],
    input: z.strictObject({
      name: labelSchema,
      readOnly: z.boolean().default(false),
      expiresInDays: z.number().int().min(1).max(3650).optional().describe('Without it, the token does not expire.'),
    }),
    output: personalTokenSchema.extend({ secret: z.string() }),
  },
  revokeToken: {
    method: 'DELETE',
    path: '/api/tokens/:id',
    summary: 'Revoke one of your personal tokens',
    permission: 'tasks.run',
    audited: [],
    input: z.strictObject({ id: nameSchema }),
    output: noFields,
  },
} satisfies Record<string, Operation>;

export const authRoutes = {
  startSignIn: {
    method: 'GET',
    path: '/api/auth/:forge',
    summary: 'Send a browser to the forge to sign in; `?next=/path` is where it ends up',
    permission: 'public',
  },
  finishSignIn: {
    method: 'GET',
    path: '/api/auth/:forge/callback',
    summary: 'The OAuth callback; a failure goes to `/sign-in?error=` and a key of `signInFailures`',
    permission: 'public',
  },
} satisfies Record<string, Route>;

/** An address carries only the key, so that a link cannot put a stranger's words on the sign-in page. */
export const signInFailures = {
  not_a_member: 'That account is not a member here; ask an administrator for an invitation.',
  expired: 'The sign-in took too long, or was started in another browser; try again.',
  refused: "The forge refused the sign-in; try again, or ask an administrator to check the OAuth client's settings.",
};
