import { z } from 'zod';
import { nameSchema, type Operation } from './operation.js';

const permission = 'instance.manage_agents' as const;
const agentId = nameSchema.describe("The agent's id or alias.");
const sessionId = nameSchema;

const loginSessionSchema = z.object({
  id: z.string(),
  state: z.enum(['running', 'succeeded', 'failed']),
  /** The end of what the CLI has printed, as plain text. */
  output: z.string(),
  /** The https addresses in it, to be opened by the user. */
  urls: z.array(z.string()),
  error: z.string().nullable(),
});
export type LoginSession = z.infer<typeof loginSessionSchema>;

export const agentLoginOperations = {
  startAgentLogin: {
    method: 'POST',
    path: '/api/agents/:agentId/login-sessions',
    summary: "Run the agent CLI's own login on the service's machine; your session that still runs is answered again",
    permission,
    input: z.strictObject({ agentId }),
    output: loginSessionSchema,
  },
  getAgentLogin: {
    method: 'GET',
    path: '/api/agents/:agentId/login-sessions/:sessionId',
    summary: 'Read a login session; poll it while it runs',
    permission,
    input: z.strictObject({ agentId, sessionId }),
    output: loginSessionSchema,
  },
  sendAgentLoginInput: {
    method: 'POST',
    path: '/api/agents/:agentId/login-sessions/:sessionId/input',
    summary: 'Type a line into a login session, or move in its menu',
    permission,
    input: z.strictObject({
      agentId,
      sessionId,
      text: z
        .string()
        .trim()
        .regex(/^\P{Cc}{0,4000}$/u, 'give one line of at most 4000 characters')
        .default(''),
      key: z.enum(['enter', 'up', 'down']).default('enter').describe('Pressed after the text.'),
    }),
    output: loginSessionSchema,
  },
  cancelAgentLogin: {
    method: 'DELETE',
    path: '/api/agents/:agentId/login-sessions/:sessionId',
    summary: 'End a login session',
    permission,
    input: z.strictObject({ agentId, sessionId }),
    output: loginSessionSchema,
  },
} satisfies Record<string, Operation>;
