import { z } from 'zod';
import { attentionCountsSchema, attentionEntrySchema } from './attention.js';
import type { Cost } from './cost.js';
import { outcomeSchema } from './outcome.js';
import { taskSummarySchema } from './task.js';

const count = z.number();

const daySchema = z.object({
  /** `YYYY-MM-DD`, in UTC. */
  day: z.string(),
  /** Of the tasks that ended that day. */
  outcomes: z.record(outcomeSchema, count),
  /** What was charged to keys. */
  spendUsd: z.number(),
  /** The part of `spendUsd` that is an estimate. */
  estimatedUsd: z.number(),
  /** Tasks whose spend could not be seen, and is not in `spendUsd`. */
  unmeteredTasks: count,
  pullRequests: count,
  /** The mean time from a task's creation to the opening of its pull request. */
  secondsToPullRequest: z.number().nullable(),
});
export type DashboardDay = z.infer<typeof daySchema>;

export const costOfDays = (days: DashboardDay[]): Cost => ({
  costUsd: days.reduce((sum, day) => sum + day.spendUsd, 0),
  estimated: days.some((day) => day.estimatedUsd > 0),
  unmetered: days.some((day) => day.unmeteredTasks > 0),
});

export const dashboardSchema = z.object({
  /** `running` is every state from `preparing` to `publishing`. */
  counts: z.object({ queued: count, waiting: count, running: count, unreadInbox: count }),
  /** The newest 20. */
  running: z.array(taskSummarySchema),
  /** The first 20. */
  attention: z.array(attentionEntrySchema),
  attentionCounts: attentionCountsSchema,
  /** Until a repository other than the sample has had a task. Never for a member. */
  isFirstRun: z.boolean(),
  /** Oldest first, without gaps; the last is today. */
  days: z.array(daySchema),
  /** Null without one, and for a member, who sees only a part of the spend. */
  dailyBudgetUsd: z.number().nullable(),
});
export type Dashboard = z.infer<typeof dashboardSchema>;
