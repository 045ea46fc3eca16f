import { z } from 'zod';
import { hostedForgeSchema as forge } from '../access.js';
import { taskDetailSchema } from '../task.js';
import { idempotent } from './idempotent.js';
import { nameSchema, noFields, type Operation, type Route } from './operation.js';
import { revisionField, seenRevisionSchema } from './revision.js';

const permission = 'instance.manage_settings' as const;
const source = z.enum(['environment', 'stored']).nullable();
const secret = z
  .string()
  .trim()
  .regex(/^[!-~]{1,4096}$/, 'give it alone, on one line');
const address = z.url({ protocol: /^https?$/ }).max(4096);

const connectionSchema = z.object({
  forge,
  /** The address of Gitea or GitLab, or that of GitHub's API. */
  url: z.string().nullable(),
  /** Where the token or App that does the work is from. The environment's cannot be changed here. */
  credentials: source,
  /** Where the OAuth client is from. */
  signIn: source,
  /** What the OAuth client must be registered with. */
  callbackUrl: z.string(),
  /** Set while a GitHub App has been made, but not yet installed. */
  installUrl: z.string().nullable(),
  ...revisionField,
});

const inboxWebhookSchema = z.object({
  /** Null when there is none. Only the host is shown, since the rest of the address is a secret. */
  host: z.string().nullable(),
  format: z.enum(['json', 'slack']),
  minSeverity: z.enum(['info', 'warning', 'error']),
  /** Why the latest delivery failed. */
  lastError: z.string().nullable(),
  ...revisionField,
});

export const setupOperations = {
  listForges: {
    method: 'GET',
    path: '/api/config/forges',
    summary: 'Say how each forge is connected',
    permission,
    input: noFields,
    output: z.object({ forges: z.array(connectionSchema) }),
  },
  connectForge: {
    method: 'PUT',
    path: '/api/config/forges/:forge',
    summary: 'Check and store a token, an OAuth client or both; what is left out stays, unless the address changes',
    permission,
    audited: ['url', 'clientId'],
    input: z.strictObject({
      forge,
      url: address.optional().describe("The address of Gitea or GitLab, or the API's of GitHub Enterprise."),
      token: secret.optional(),
      clientId: secret.optional(),
      clientSecret: secret.optional(),
      revision: seenRevisionSchema,
    }),
    output: connectionSchema,
  },
  disconnectForge: {
    method: 'DELETE',
    path: '/api/config/forges/:forge',
    summary: "Forget a forge's stored credentials",
    permission,
    input: z.strictObject({ forge }),
    output: connectionSchema,
  },
  startGitHubApp: {
    method: 'POST',
    path: '/api/config/github-app',
    summary: 'Prepare a GitHub App: the browser posts a form to `action`, with `manifest` as its one field',
    permission,
    audited: ['organization'],
    input: z.strictObject({
      organization: z
        .string()
        .regex(/^[\w-]{1,100}$/, 'give its login')
        .optional(),
    }),
    output: z.object({ action: z.string(), manifest: z.string() }),
  },
  runSample: idempotent({
    method: 'POST',
    path: '/api/sample',
    summary: 'Start the task of the bundled sample repository',
    permission: 'instance.manage_repositories',
    audited: ['agent'],
    input: z.strictObject({ agent: nameSchema.optional().describe('Without it, a scripted stand-in does the work.') }),
    output: taskDetailSchema,
  }),
  getInboxWebhook: {
    method: 'GET',
    path: '/api/config/inbox-webhook',
    summary: 'Say where inbox items are sent',
    permission,
    input: noFields,
    output: inboxWebhookSchema,
  },
  setInboxWebhook: {
    method: 'PUT',
    path: '/api/config/inbox-webhook',
    summary: 'Send new inbox items to an address',
    permission,
    audited: ['format', 'minSeverity'],
    input: z.strictObject({
      url: address,
      revision: seenRevisionSchema,
      format: inboxWebhookSchema.shape.format.default('json'),
      minSeverity: inboxWebhookSchema.shape.minSeverity.default('info'),
    }),
    output: inboxWebhookSchema,
  },
  removeInboxWebhook: {
    method: 'DELETE',
    path: '/api/config/inbox-webhook',
    summary: 'Stop sending inbox items',
    permission,
    input: noFields,
    output: inboxWebhookSchema,
  },
} satisfies Record<string, Operation>;

export const setupRoutes = {
  finishGitHubApp: {
    method: 'GET',
    path: '/api/config/github-app/created',
    summary: 'GitHub returns here with the new App; the browser goes on to install it',
    permission,
    audited: [],
  },
  installGitHubApp: {
    method: 'GET',
    path: '/api/config/github-app/installed',
    summary: 'GitHub returns here after the installation; the browser goes on to `/setup`',
    permission,
    audited: [],
  },
} satisfies Record<string, Route>;
