import { z } from 'zod';
import type { Operation } from './operation.js';

export const idempotencyKeySchema = z
  .string()
  .regex(/^[ -~]{1,255}$/, 'use 1 to 255 ASCII characters')
  .optional()
  .describe('The same request with the same key answers as the first did, and starts nothing more.');

/** Gives an operation an `Idempotency-Key`, for which the API itself keeps the first answer. */
export function idempotent<const Plain extends Operation>(operation: Plain) {
  type Shape = Plain['input']['shape'] & { idempotencyKey: typeof idempotencyKeySchema };
  return {
    ...(operation as Omit<Plain, 'input'>),
    headers: { idempotencyKey: 'Idempotency-Key' },
    keepsAnswer: true,
    input: operation.input.extend({ idempotencyKey: idempotencyKeySchema }) as unknown as z.ZodObject<
      Shape,
      z.core.$strict
    >,
  };
}
