import { z } from 'zod';
import { agentAccountInputSchema, agentAccountSchema, agentTypeInfoSchema } from '../agent-account.js';
import { nameSchema, noFields, type Operation } from './operation.js';
import { revisionField, seenRevisionSchema } from './revision.js';

const revisedAgent = agentAccountSchema.extend(revisionField);
const agentList = z.object({ agents: z.array(revisedAgent) });
const saved = { warnings: z.array(z.string()).describe('What to know about the values that were saved.') };

export const agentOperations = {
  listAgents: {
    method: 'GET',
    path: '/api/config/agents',
    summary: 'List the agents, with `[REDACTED]` for each secret value',
    permission: 'instance.manage_agents',
    mcp: 'list_agents',
    input: noFields,
    output: agentList,
  },
  listAgentTypes: {
    method: 'GET',
    path: '/api/config/agent-types',
    summary: 'List the types that an agent can have',
    permission: 'instance.manage_agents',
    input: noFields,
    output: z.object({ types: z.array(agentTypeInfoSchema) }),
  },
  replaceAgents: {
    method: 'POST',
    path: '/api/config/agents',
    summary: 'Replace the whole list; `[REDACTED]` keeps the value stored under the same agent id',
    permission: 'instance.manage_agents',
    input: z.strictObject({
      agents: z.array(agentAccountInputSchema).max(200),
      revision: z
        .string()
        .optional()
        .describe('The `revision` of each agent that you saw, in order, joined by commas.'),
    }),
    output: agentList.extend(saved),
  },
  addAgent: {
    method: 'POST',
    path: '/api/config/agents/:alias',
    summary: 'Add an agent',
    permission: 'instance.manage_agents',
    mcp: 'add_agent',
    input: agentAccountInputSchema.omit({ id: true }).strict(),
    output: revisedAgent.extend(saved),
  },
  updateAgent: {
    method: 'PATCH',
    path: '/api/config/agents/:alias',
    summary: 'Change the given fields of an agent',
    permission: 'instance.manage_agents',
    mcp: 'update_agent',
    input: agentAccountInputSchema.omit({ id: true, type: true }).extend({ revision: seenRevisionSchema }).strict(),
    output: revisedAgent.extend(saved),
  },
  removeAgent: {
    method: 'DELETE',
    path: '/api/config/agents/:alias',
    summary: 'Remove an agent',
    permission: 'instance.manage_agents',
    mcp: 'remove_agent',
    input: z.strictObject({ alias: nameSchema }),
    output: noFields,
  },
} satisfies Record<string, Operation>;
