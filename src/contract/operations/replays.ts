import { z } from 'zod';
import { REPLAY_LIMITS, replaySchema } from '../replay.js';
import { idempotent } from './idempotent.js';
import { nameSchema, type Operation } from './operation.js';

const id = nameSchema.describe("The replay's id.");
const repository = nameSchema.describe('An id, `owner/name`, or what was given when the repository was added.');

export const replayOperations = {
  startReplay: idempotent({
    method: 'POST',
    path: '/api/replays',
    summary: "Replay a repository's history with some agents; the same request continues an unfinished replay",
    permission: 'tasks.run',
    input: z.strictObject({
      repository,
      commits: z.number().int().min(1).max(REPLAY_LIMITS.commits).optional().describe('How far to go back.'),
      agents: z
        .array(z.strictObject({ agent: nameSchema, model: nameSchema.nullish() }))
        .max(REPLAY_LIMITS.agents)
        .default([])
        .describe('With none, it only finds the usable commits, which is free.'),
      maxCostUsd: z.number().positive().optional().describe("For the whole replay. Default: one task's cap."),
    }),
    output: replaySchema,
  }),
  listReplays: {
    method: 'GET',
    path: '/api/replays',
    summary: 'List the 50 newest replays',
    permission: 'tasks.read',
    input: z.strictObject({ repository: repository.optional() }),
    output: z.object({
      replays: z.array(
        replaySchema.pick({ id: true, repository: true, state: true, createdAt: true }).extend({
          agents: z.array(z.string()),
        }),
      ),
    }),
  },
  getReplay: {
    method: 'GET',
    path: '/api/replays/:id',
    summary: "Read a replay: its commits, and each agent's figures so far",
    permission: 'tasks.read',
    input: z.strictObject({ id }),
    output: replaySchema,
  },
  getReplayDiffs: {
    method: 'GET',
    path: '/api/replays/:id/commits/:commit',
    summary: "Read a usable commit's real diff, and each agent's",
    permission: 'tasks.read',
    input: z.strictObject({ id, commit: nameSchema.describe('Its full id.') }),
    output: z.object({ real: z.string(), agents: z.array(z.object({ name: z.string(), diff: z.string() })) }),
  },
  stopReplay: {
    method: 'POST',
    path: '/api/replays/:id/stop',
    summary: 'Stop a replay; its results stay',
    permission: 'tasks.run',
    input: z.strictObject({ id }),
    output: replaySchema,
  },
} satisfies Record<string, Operation>;
