import { z } from 'zod';
import { usageSchema } from './task.js';

export const llmMetricsSchema = usageSchema.extend({
  tasks: z.number(),
  /** What was charged to keys; `estimatedSubscriptionUsd` is apart from it. */
  costUsd: z.number(),
  estimatedSubscriptionUsd: z.number(),
  /** Those that are unmetered. */
  tasksWithUnknownCost: z.number(),
  spentTodayUsd: z.number(),
  outcomes: z.record(z.string(), z.number()),
  /** Stops by rule. */
  watchdogTrips: z.record(z.string(), z.number()),
  models: z.array(
    usageSchema.extend({ agent: z.string().nullable(), model: z.string().nullable(), tasks: z.number() }),
  ),
});
export type LlmMetrics = z.infer<typeof llmMetricsSchema>;
