import { z } from 'zod';
import { nameSchema, noFields, type Operation } from './operation.js';
import { revisionField, seenRevisionSchema } from './revision.js';

const settingSchema = z.object({
  key: z.string(),
  value: z.unknown(),
  default: z.unknown(),
  source: z.enum(['stored', 'environment', 'default']),
  description: z.string(),
  ...revisionField,
});

const valueSchema = z.union(
  [z.string(), z.number(), z.boolean(), z.array(z.string()), z.record(z.string(), z.record(z.string(), z.number()))],
  'give text, a number, true or false, a list of texts or a table of prices',
);

const changeSchema = z.strictObject({ key: nameSchema, value: valueSchema, revision: seenRevisionSchema });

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
    input: changeSchema,
    output: settingSchema,
  },
  updateSettings: {
    method: 'PATCH',
    path: '/api/config/settings',
    summary: 'Store several settings: all of them, or none',
    permission: 'instance.manage_settings',
    audited: ['changes'],
    input: z.strictObject({ changes: z.array(changeSchema).max(100) }),
    output: z.object({ settings: z.array(settingSchema) }),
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
