import { z } from 'zod';
import { PullwrightError, type ReplayAttempt } from '../../contract/index.js';
import type { Task } from '../../engine/tasks/index.js';
import type { Database, Tables } from '../../platform/database/index.js';

/** In the place of an agent's number: the step that finds out whether a commit is usable. */
export const CHECK = -1;

export interface Entrant {
  name: string;
  agent: string;
  model: string | null;
  command?: string;
}

export interface PlannedCommit {
  commit: string;
  parent: string | null;
  subject: string;
  /** Why it is not worth running any test. */
  reason: string | null;
}

export interface Plan {
  repository: string;
  branch: string;
  commitLimit: number;
  /** Newest first. */
  commits: PlannedCommit[];
  entrants: Entrant[];
  sandbox?: string;
  /** A digest of what, besides a commit, decides what its tests do. */
  conditions: string;
}

export type StoredReplay = Omit<Tables['replays'], 'plan'> & { plan: Plan };

export const stepInputSchema = z.object({
  replayId: z.string(),
  round: z.number(),
  commit: z.string(),
  parent: z.string(),
  entrant: z.number(),
  cacheKey: z.string(),
});
export type StepInput = z.infer<typeof stepInputSchema>;

export interface CheckResult {
  /** Null for a usable commit. */
  reason: string | null;
  tests: string[];
}
export type AttemptResult = Pick<ReplayAttempt, 'result' | 'reason' | 'seconds'>;

export const toReplay = (row: Tables['replays']): StoredReplay => ({ ...row, plan: JSON.parse(row.plan) });

export const noSuchReplay = (id: string) => new PullwrightError('not_found', `There is no replay "${id}".`);

export async function readReplay(db: Database, id: string): Promise<StoredReplay> {
  const row = await db.selectFrom('replays').selectAll().where('id', '=', id).executeTakeFirst();
  if (!row) throw noSuchReplay(id);
  return toReplay(row);
}

export async function keepStep(
  trx: Database,
  { replayId, commit, entrant }: StepInput,
  step: Pick<Tables['replay_steps'], 'task_id' | 'diff' | 'exam' | 'cache_key'> & {
    result: CheckResult | AttemptResult;
  },
): Promise<void> {
  const row = { ...step, result: JSON.stringify(step.result), created_at: Date.now() };
  await trx
    .insertInto('replay_steps')
    .values({ replay_id: replayId, commit_id: commit, entrant, ...row })
    .onConflict((conflict) => conflict.columns(['replay_id', 'commit_id', 'entrant']).doUpdateSet(row))
    .execute();
}

export type Results = Awaited<ReturnType<typeof readResults>>;

export async function readResults(db: Database, replayId: string) {
  const rows = await db
    .selectFrom('replay_steps')
    .select(['commit_id', 'entrant', 'task_id', 'result'])
    .where('replay_id', '=', replayId)
    .execute();
  const byStep = new Map(
    rows.map((row) => [`${row.commit_id} ${row.entrant}`, { ...JSON.parse(row.result), taskId: row.task_id }]),
  );
  type Found<Result> = (Result & { taskId: string }) | undefined;
  return {
    check: (commit: string): Found<CheckResult> => byStep.get(`${commit} ${CHECK}`),
    attempt: (commit: string, entrant: number): Found<AttemptResult> => byStep.get(`${commit} ${entrant}`),
  };
}

const MAX_TRIES = 2;

/** The tasks that a step has had since the replay was last continued, and the last one if no more are to follow. */
export function triesAt({ round }: StoredReplay, tasks: Task[], commit: string, entrant: number) {
  const tries = tasks.filter(
    ({ input }) => input.round === round && input.commit === commit && input.entrant === entrant,
  );
  const failed = tries.filter(({ state }) => state === 'failed');
  return { count: tries.length, givenUp: failed.length >= MAX_TRIES ? failed.at(-1) : undefined };
}

/** Estimates count too, as they do toward a task's own cap. */
export const spentBy = (tasks: Task[]) => tasks.reduce((sum, { usage }) => sum + (usage.costUsd ?? 0), 0);
