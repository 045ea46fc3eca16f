import {
  PullwrightError,
  type Replay,
  type ReplayAttempt,
  type ReplayCommit,
  type ReplayScore,
  sumCosts,
} from '../../contract/index.js';
import { isUnderWay, type Task } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';
import { counts, notesOn } from './notes.js';
import { confidenceInterval, median } from './statistics.js';
import {
  CHECK,
  type Entrant,
  type PlannedCommit,
  type Results,
  readReplay,
  type StoredReplay,
  spentBy,
  triesAt,
} from './store.js';

export function viewOf(replay: StoredReplay, tasks: Task[], results: Results): Replay {
  const { id, state, plan } = replay;
  const commits = plan.commits.map((commit) => commitView(replay, tasks, results, commit));
  const attempts = commits.flatMap((commit) => commit.attempts);
  const present = tasks.findLast(isUnderWay);
  const view = {
    id,
    repository: plan.repository,
    repositoryId: replay.repository_id,
    branch: plan.branch,
    isStandalone: replay.reserved_for !== null,
    state,
    activity: present
      ? present.title + (present.waitReason ? ` (waiting: ${present.waitReason.replace('_', ' ')})` : '')
      : null,
    createdAt: new Date(replay.created_at).toISOString(),
    commitLimit: plan.commitLimit,
    maxCostUsd: replay.max_cost_usd,
    spentUsd: spentBy(tasks),
    commits,
    agents: plan.entrants.map((entrant, index) =>
      scoreOf(
        entrant,
        attempts.filter((attempt) => attempt.name === entrant.name && counts(attempt)),
        tasks.filter(({ input }) => input.entrant === index),
      ),
    ),
  };
  return { ...view, notes: notesOn(view) };
}

function commitView(replay: StoredReplay, tasks: Task[], results: Results, planned: PlannedCommit): ReplayCommit {
  const { commit, subject } = planned;
  const check = results.check(commit);
  const { givenUp } = triesAt(replay, tasks, commit, CHECK);
  const attempts = replay.plan.entrants.flatMap(({ name }, entrant): ReplayAttempt | [] => {
    const found = results.attempt(commit, entrant);
    if (found) return { name, ...found };
    const failed = triesAt(replay, tasks, commit, entrant).givenUp;
    return failed ? { name, result: 'error', reason: errorOf(failed), seconds: null, taskId: failed.id } : [];
  });
  const unchecked = givenUp ? `It could not be checked: ${errorOf(givenUp)}` : 'It is not checked yet.';
  return {
    commit,
    subject,
    usable: check?.reason === null,
    checked: Boolean(planned.reason ?? check ?? givenUp),
    reason: planned.reason ?? (check ? check.reason : unchecked),
    tests: check?.tests ?? [],
    taskId: check?.taskId ?? givenUp?.id ?? null,
    attempts,
  };
}

/** Without the advice to retry the task, which a replay refuses. */
const errorOf = ({ error }: Task) => (error ?? '').replace(/(;|, and) `pullwright task retry`.*/, '.');

function scoreOf({ name, agent, model, command }: Entrant, attempts: ReplayAttempt[], tasks: Task[]): ReplayScore {
  const attempted = attempts.length;
  const solved = attempts.filter(({ result }) => result === 'solved').length;
  const counted = tasks.filter(({ id }) => attempts.some(({ taskId }) => taskId === id));
  const countedUsd = sumCosts(counted.map(({ usage }) => usage)).costUsd;
  return {
    ...{ name, agent, model, isCommand: command !== undefined, attempted, solved },
    ...sumCosts(tasks.map(({ usage }) => usage)),
    solvedShare: attempted > 0 ? solved / attempted : null,
    interval: attempted > 0 ? confidenceInterval(solved, attempted) : null,
    costPerAttemptUsd: attempted > 0 && countedUsd !== null ? countedUsd / attempted : null,
    costPerSolvedUsd: solved > 0 && countedUsd !== null ? countedUsd / solved : null,
    medianSeconds: median(attempts.flatMap(({ seconds }) => seconds ?? [])),
  };
}

export async function readDiffs(db: Database, replayId: string, commit: string) {
  const { entrants } = (await readReplay(db, replayId)).plan;
  const steps = await db
    .selectFrom('replay_steps')
    .select(['entrant', 'diff'])
    .where((row) => row.and({ replay_id: replayId, commit_id: commit }))
    .orderBy('entrant')
    .execute();
  const [real, ...attempts] = steps;
  if (!real?.diff) throw new PullwrightError('not_found', `${commit} is not a usable commit of this replay.`);
  return {
    real: real.diff,
    agents: attempts.map(({ entrant, diff }) => ({ name: entrants[entrant]?.name ?? '', diff })),
  };
}
