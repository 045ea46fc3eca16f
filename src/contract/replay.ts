import { z } from 'zod';
import { usageSchema } from './task.js';

export const REPLAY_LIMITS = { commits: 500, defaultCommits: 50, agents: 8 };

const attemptSchema = z.object({
  name: z.string().describe('As in `agents`.'),
  result: z
    .enum(['solved', 'unsolved', 'cut_off', 'error'])
    .describe("`cut_off` by the replay's cap, and `error`, are not the agent's doing, and do not count as attempted."),
  reason: z.string().nullable(),
  seconds: z.number().nullable().describe('How long the agent worked.'),
  taskId: z.string(),
});
export type ReplayAttempt = z.infer<typeof attemptSchema>;

const commitSchema = z.object({
  commit: z.string(),
  subject: z.string(),
  usable: z.boolean(),
  checked: z.boolean().describe('False until its turn has come.'),
  reason: z.string().nullable().describe('Why it is not usable.'),
  tests: z.array(z.string()).describe('The first of those that fail on the parent and pass on the commit.'),
  taskId: z.string().nullable().describe('The task that ran its tests.'),
  attempts: z.array(attemptSchema),
});
export type ReplayCommit = z.infer<typeof commitSchema>;

const scoreSchema = usageSchema.pick({ costUsd: true, estimated: true, unmetered: true }).extend({
  name: z.string().describe('The alias, with the model where it has one.'),
  agent: z.string(),
  model: z.string().nullable(),
  isCommand: z.boolean().describe('A shell line, and no agent of the instance.'),
  attempted: z.number(),
  solved: z.number(),
  solvedShare: z.number().nullable(),
  interval: z.object({ low: z.number(), high: z.number() }).nullable().describe("Wilson's, at 95%."),
  costPerAttemptUsd: z.number().nullable(),
  costPerSolvedUsd: z.number().nullable(),
  medianSeconds: z.number().nullable(),
});
export type ReplayScore = z.infer<typeof scoreSchema>;

export const replaySchema = z.object({
  id: z.string(),
  repository: z.string(),
  repositoryId: z.string(),
  branch: z.string(),
  isStandalone: z.boolean().describe('Run by `pullwright replay`, which alone can continue it.'),
  state: z.enum(['running', 'stopped', 'capped', 'done']),
  activity: z.string().nullable().describe('What it does now.'),
  createdAt: z.string(),
  commitLimit: z.number(),
  maxCostUsd: z.number(),
  spentUsd: z.number(),
  commits: z.array(commitSchema).describe('Newest first.'),
  agents: z.array(scoreSchema),
  notes: z.array(z.string()).describe('What to know before acting on the figures.'),
});
export type Replay = z.infer<typeof replaySchema>;

export const replayStateNames: Record<Replay['state'], string> = {
  running: 'Running',
  stopped: 'Stopped',
  capped: 'Cap reached',
  done: 'Done',
};

export const attemptResultNames: Record<ReplayAttempt['result'], string> = {
  solved: 'Solved',
  unsolved: 'Not solved',
  cut_off: 'Cut off',
  error: 'Could not run',
};

/** Such as `60% (31–83%)`. */
export function describeShare({ solvedShare, interval }: ReplayScore): string {
  if (solvedShare === null || !interval) return '-';
  const percent = (share: number) => Math.round(share * 100);
  return `${percent(solvedShare)}% (${percent(interval.low)}–${percent(interval.high)}%)`;
}
