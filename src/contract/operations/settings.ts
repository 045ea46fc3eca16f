import { z } from 'zod';
import { nameSchema, noFields, type Operation } from './operation.js';

const settingSchema = z.object({
  key: z.string(),
  value: z.unknown(),
  default: z.unknown(),
  source: z.enum(['stored', 'environment', 'default']),
  description: z.string(),
});

const valueSchema = z.union(
  [z.string(), z.number(), z.boolean(), z.array(z.string()), z.record(z.string(), z.record(z.string(), z.number()))],
  'give text, a number, true or false, a list of texts or a table of prices',
);

export const settingOperations = {
  listSettings: {
    method: 'GET',
    path: '/api/config/settings',
    summary: 'List the instance settings',
    permission: 'instance.manage_settings',
    input: noFields,
    output: z.object({ settings: z.array(settingSchema) }),
  },
  updateSetting: {
    method: 'PUT',
    path: '/api/config/settings/:key',
    summary: 'Store a setting; it applies from the next run',
    permission: 'instance.manage_settings',
    audited: ['value'],
    input: z.strictObject({ key: nameSchema, value: valueSchema }),
    output: settingSchema,
  },
  resetSetting: {
    method: 'DELETE',
    path: '/api/config/settings/:key',
    summary: 'Return a setting to its default',
    permission: 'instance.manage_settings',
    input: z.strictObject({ key: nameSchema }),
    output: settingSchema,
  },
} satisfies Record<string, Operation>;
