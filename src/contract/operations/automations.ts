import { z } from 'zod';
import { automationFields, automationRunDetailSchema, automationRunSchema, automationSchema } from '../automation.js';
import { idempotent } from './idempotent.js';
import type { Operation } from './operation.js';
import { seenRevisionSchema } from './revision.js';
import { listFields, numberSchema, startFields } from './work-fields.js';

const id = numberSchema.describe("The automation's number.");
const { before, limit } = listFields;
const { name, prompt, repositories } = automationFields;
const changes = z.strictObject(automationFields).partial();
const guardedFields = {
  extensionProfile: 'instance.manage_settings',
  allowExtensionWrites: 'instance.manage_settings',
} as const;
const aboutRun = {
  method: 'POST',
  permission: 'tasks.run',
  input: z.strictObject({ id: numberSchema.describe("The run's number.") }),
  output: automationRunDetailSchema,
} as const;

export const automationOperations = {
  listAutomations: {
    method: 'GET',
    path: '/api/agent-definitions',
    summary: 'List your automations, newest first',
    permission: 'tasks.read',
    mcp: 'list_agent_definitions',
    input: z.strictObject({ before, limit }),
    output: z.object({
      definitions: z.array(automationSchema.omit({ prompt: true, inputFiles: true })),
      next: z.number().nullable(),
    }),
  },
  getAutomation: {
    method: 'GET',
    path: '/api/agent-definitions/:id',
    summary: 'Read one of your automations',
    permission: 'tasks.read',
    mcp: 'get_agent_definition',
    input: z.strictObject({ id }),
    output: automationSchema,
  },
  createAutomation: idempotent({
    method: 'POST',
    path: '/api/agent-definitions',
    summary: 'Save a prompt that runs on a schedule or on demand',
    permission: 'tasks.run',
    guardedFields,
    mcp: 'create_agent_definition',
    input: changes.extend({ name, prompt, repositories }),
    output: automationSchema,
  }),
  updateAutomation: {
    method: 'PATCH',
    path: '/api/agent-definitions/:id',
    summary: 'Change the given fields of an automation; runs that have begun keep the old ones',
    permission: 'tasks.run',
    guardedFields,
    mcp: 'update_agent_definition',
    input: changes.extend({ id, revision: seenRevisionSchema }),
    output: automationSchema,
  },
  removeAutomation: {
    method: 'DELETE',
    path: '/api/agent-definitions/:id',
    summary: 'Delete an automation and its runs, and stop its tasks',
    permission: 'tasks.run',
    mcp: 'remove_agent_definition',
    input: z.strictObject({ id }),
    output: z.object({ id: z.number() }),
  },
  triggerAutomation: {
    ...aboutRun,
    path: '/api/agent-definitions/:id/runs',
    summary: 'Run an automation now; the status is 202 for a new run, and 200 for a repeated key',
    mcp: 'trigger_agent_run',
    headers: { idempotencyKey: 'Idempotency-Key' },
    input: z.strictObject({
      id,
      idempotencyKey: startFields.idempotencyKey,
      trigger: z
        .enum(['manual', 'api', 'cli'])
        .default('api')
        .describe('Only a `manual` run is never deferred. Over MCP it is always `mcp`.'),
    }),
  },
  listAutomationRuns: {
    method: 'GET',
    path: '/api/agent-definitions/:id/runs',
    summary: "List an automation's runs, newest first",
    permission: 'tasks.read',
    mcp: 'list_agent_runs',
    input: z.strictObject({ id, before, limit }),
    output: z.object({ runs: z.array(automationRunSchema), next: z.number().nullable() }),
  },
  getAutomationRun: {
    ...aboutRun,
    method: 'GET',
    path: '/api/agent-runs/:id',
    summary: "Read an automation's run, with its reports and actions",
    permission: 'tasks.read',
    mcp: 'get_agent_run',
  },
  approveAutomationRun: idempotent({
    ...aboutRun,
    path: '/api/agent-runs/:id/approve',
    summary: 'Let a run act on its report',
    mcp: 'approve_agent_run',
  }),
  rejectAutomationRun: {
    ...aboutRun,
    path: '/api/agent-runs/:id/reject',
    summary: 'End a run that awaits approval, without acting',
    mcp: 'reject_agent_run',
  },
  cancelAutomationRun: {
    ...aboutRun,
    path: '/api/agent-runs/:id/cancel',
    summary: 'End a run, and stop its tasks',
    mcp: 'cancel_agent_run',
  },
} satisfies Record<string, Operation>;
