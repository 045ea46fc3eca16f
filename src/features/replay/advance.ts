import { digest } from '../../engine/proof/index.js';
import { isUnderWay, type NewTask, presenceLease, type Task, type Tasks } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';
import { CHECK, type Plan, type Results, readResults, type StoredReplay, spentBy, triesAt } from './store.js';

/** Less buys nothing, and a cap of 0 would mean none. */
const MIN_CAP_USD = 1e-6;

export const cacheKeyOf = ({ conditions }: Plan, commit: string) => digest([conditions, commit]);

/**
 * Starts the next task, if one is due, and gives the replay's state. There is only ever one, which gets no more than
 * is left of the cap, so no two can spend the same dollar.
 */
export async function advance(trx: Database, store: Tasks, replay: StoredReplay): Promise<StoredReplay['state']> {
  const tasks = (await store.list({ itemId: replay.item_id }, trx)).reverse();
  if (replay.state !== 'running' || tasks.some(isUnderWay)) return replay.state;
  const wasStopped = tasks.some(({ state, input }) => state === 'cancelled' && input.round === replay.round);
  if (wasStopped || (await isAbandoned(trx, replay))) return 'stopped';

  const results = await readResults(trx, replay.id);
  const step = stepsLeft(replay, tasks, results)[0];
  const leftUsd = replay.max_cost_usd - spentBy(tasks);
  const isSpent = leftUsd < MIN_CAP_USD;
  if (!step) {
    const last = tasks.at(-1)?.input;
    const wasCutOff = last && results.attempt(String(last.commit), Number(last.entrant))?.result === 'cut_off';
    return isSpent && wasCutOff ? 'capped' : 'done';
  }
  if (step.entrant !== CHECK && isSpent) return 'capped';
  await store.create(taskFor(replay, step, leftUsd), trx);
  return 'running';
}

/** A service that shares the database must not go on for a command that was killed. */
async function isAbandoned(trx: Database, { reserved_for }: StoredReplay): Promise<boolean> {
  if (!reserved_for) return false;
  const lease = trx.selectFrom('leases').select('name').where('name', '=', presenceLease(reserved_for));
  return !(await lease.where('expires_at', '>', Date.now()).executeTakeFirst());
}

type Step = ReturnType<typeof stepsLeft>[number];

/** All checks first. Then commit by commit, so that the agents have had the same ones when the money ends. */
function stepsLeft(replay: StoredReplay, tasks: Task[], results: Results) {
  const { commits, entrants } = replay.plan;
  const candidates = commits.flatMap(({ parent, reason, ...rest }) => (parent && !reason ? { ...rest, parent } : []));
  const checks = candidates.filter(({ commit }) => !results.check(commit)).map((each) => ({ ...each, entrant: CHECK }));
  const attempts = candidates
    .filter(({ commit }) => results.check(commit)?.reason === null)
    .flatMap((each) => entrants.map((_, entrant) => ({ ...each, entrant })))
    .filter(({ commit, entrant }) => !results.attempt(commit, entrant));
  return [...checks, ...attempts]
    .map((step) => ({ ...step, ...triesAt(replay, tasks, step.commit, step.entrant) }))
    .filter(({ givenUp }) => !givenUp);
}

function taskFor(replay: StoredReplay, { commit, parent, subject, entrant, count }: Step, leftUsd: number): NewTask {
  const { id, round, plan, reserved_for } = replay;
  const who = plan.entrants[entrant];
  return {
    jobType: who ? 'processReplayAttempt' : 'processReplayCheck',
    item: { kind: 'replay', id: replay.item_id },
    repository: { id: replay.repository_id, name: plan.repository },
    title: `${who ? `Replay with ${who.name}` : 'Check for a replay'}: ${commit.slice(0, 7)} ${subject}`,
    input: { replayId: id, round, commit, parent, entrant, cacheKey: cacheKeyOf(plan, commit) },
    agent: who?.agent ?? null,
    model: who?.model ?? null,
    baseBranch: plan.branch,
    overrides: {
      sandbox: plan.sandbox,
      ...(who && { agentCommand: who.command, maxCostUsd: leftUsd, capOnlyLowers: true, noFallback: true }),
    },
    idempotencyKey: `replay:${id}:${round}:${commit}:${entrant}:${count}`,
    requestedBy: replay.requested_by ?? undefined,
    reservedFor: reserved_for ?? undefined,
    // All of the service's replays together take one worker's place.
    serialKey: reserved_for ? undefined : 'replay',
  };
}
