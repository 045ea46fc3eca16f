import { z } from 'zod';
import { usageSchema } from './task.js';

const count = z.number();

export const pullFiguresSchema = z.object({
  opened: count,
  stillOpen: count,
  mergedUntouched: count.describe('Merged as it was first delivered, but for our own merges of the base.'),
  mergedAfterChanges: count,
  closed: count,
  medianSecondsToMerge: z.number().nullable(),
  cost: usageSchema
    .pick({ costUsd: true, estimated: true, unmetered: true })
    .describe('Of all tasks that were to change code, merged or not.'),
  costPerMergedUsd: z.number().nullable(),
});
export type PullFigures = z.infer<typeof pullFiguresSchema>;

const named = z.array(pullFiguresSchema.extend({ name: z.string() }));

export const figuresSchema = z.object({
  total: pullFiguresSchema,
  byRepository: named,
  byAgent: named,
  byModel: named,
  rows: z.array(
    pullFiguresSchema.extend({ repository: z.string(), agent: z.string().nullable(), model: z.string().nullable() }),
  ),
});
export type Figures = z.infer<typeof figuresSchema>;
