import { z } from 'zod';
import { findingSchema } from '../finding.js';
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
} satisfies Record<string, Operation>;
