import { z } from 'zod';
import { idempotencyKeySchema } from './idempotent.js';
import { nameSchema, pageSizeSchema } from './operation.js';

// The fields that plans and goals have in common.

export const numberSchema = z.coerce.number<number | string>().int().min(1);

export const proseSchema = (limit: number) =>
  z
    .string()
    .max(limit)
    .overwrite((text) => text.replace(/\r\n?/g, '\n').trim())
    .regex(/^[^\0]+$/, 'write some text');

const repository = nameSchema.describe('An id, `owner/name`, or what was given when the repository was added.');

export const listFields = {
  repository: repository.optional(),
  before: z.int32().optional().describe('The `next` of the previous page.'),
  limit: pageSizeSchema,
};

export const startFields = {
  repository,
  baseBranch: nameSchema.nullish(),
  agent: nameSchema.nullish(),
  model: nameSchema.nullish(),
  effort: nameSchema.nullish(),
  idempotencyKey: idempotencyKeySchema,
};
