import { z } from 'zod';
import { findingSchema, liveStepSchema } from '../finding.js';
import { idempotent } from './idempotent.js';
import { noFields, type Operation } from './operation.js';

export const instanceOperations = {
  getHealth: {
    method: 'GET',
    path: '/health',
    summary: 'Answers once the service is ready; 503 while its database is damaged or cannot be written',
    permission: 'public',
    input: noFields,
    output: z.object({ status: z.literal('ok') }),
  },
  getOpenApi: {
    method: 'GET',
    path: '/api/openapi.json',
    summary: 'This description',
    permission: 'public',
    input: noFields,
    output: z.record(z.string(), z.unknown()),
  },
  diagnose: {
    method: 'GET',
    path: '/api/doctor',
    summary: "Check git, the sandbox, the agents and the forges on the service's machine",
    permission: 'instance.manage_settings',
    input: noFields,
    output: z.object({ findings: z.array(findingSchema) }),
  },
  diagnoseLive: idempotent({
    method: 'POST',
    path: '/api/doctor/live',
    summary: 'Take an issue to a pull request in a scratch repository, clean up, and say what worked',
    permission: 'instance.manage_repositories',
    audited: ['agent'],
    input: z.strictObject({
      source: z.string().trim().min(1).max(2000).describe("The scratch repository's address, or owner/name."),
      agent: z
        .string()
        .trim()
        .min(1)
        .max(200)
        .optional()
        .describe('Also makes one small, paid request with this agent.'),
      confirm: z.literal(true, 'confirm that this is a scratch repository, which may be written to'),
    }),
    output: z.object({ id: z.string(), steps: z.array(liveStepSchema) }),
  }),
} satisfies Record<string, Operation>;
