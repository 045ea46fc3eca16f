import type { ForgeRepository } from '../../adapters/forges/index.js';
import { reasonDescriptions } from '../../contract/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { taskUrlOf } from '../../engine/reports/index.js';
import { type AgendaParts, type Subject, workThroughAgenda } from '../../engine/scheduler/index.js';
import { isRemoved, type Task } from '../../engine/tasks/index.js';
import type { Environment } from '../../platform/config/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import { type AnnounceParts, announce, currentWithdrawal, openPullRequest } from '../issues/index.js';
import { type Entrant, entrantsOf, isUnderWay } from './entrants.js';
import { bestByProof, ranked } from './ranking.js';
import { raceReport } from './report.js';
import { correlationOf, RACE_TOPIC, type RaceResult, resultOf } from './results.js';
import { unpublished } from './review-job.js';
import { ensureReviews, type ReviewParts, scoreOf } from './reviews.js';

const RETRY_PAUSE_MS = 10_000;

interface JudgeParts extends AgendaParts, ReviewParts, AnnounceParts {
  repos: Repos;
  currentSecrets(): Promise<Redactor>;
}

/** Each step is stored before the next begins, so any process can take a race up wherever it stands. */
export function judgeRaces(given: Omit<JudgeParts, 'taskUrl'> & { environment: Environment }): Promise<void> {
  const parts = { ...given, taskUrl: taskUrlOf(given.environment) };
  return workThroughAgenda(parts, {
    name: RACE_TOPIC,
    pauseMs: RETRY_PAUSE_MS,
    failureTitle: 'A race could not be decided',
    async look(subject) {
      await judge(parts, subject);
      // The end of each entrant and review puts the race on the agenda again.
      return 'settled';
    },
  });
}

async function judge(parts: JudgeParts, { repositoryId, subject: race }: Subject): Promise<void> {
  const { db, repos } = parts;
  if (await isRemoved(db, repositoryId)) return;
  const forge = repos.forge(await repos.get(repositoryId));
  if (!(await resultOf(db, race))) {
    const entrants = await readEntrants(parts, db, race);
    if (entrants.some(({ latest }) => isUnderWay(latest))) return;
    const result = await decide(parts, forge, race, entrants);
    if (result) await record(parts, result, entrants);
  }
  const result = await resultOf(db, race);
  if (result?.task_id) await publishWinner(parts, forge, result, await parts.tasks.get(result.task_id));
}

async function readEntrants({ tasks }: JudgeParts, db: Database, race: string): Promise<Entrant[]> {
  const all = await tasks.list({ correlationId: correlationOf(race), jobType: 'processGitHubIssue' }, db);
  return entrantsOf(race, all.toReversed());
}

/** Null while reviews are under way. */
async function decide(parts: JudgeParts, forge: ForgeRepository, race: string, entrants: Entrant[]) {
  const nobody = (why: string): RaceResult => {
    return { race_id: race, task_id: null, branch: null, report: `The race opened no pull request: ${why}.` };
  };
  const finishers = [];
  for (const { result, ...entrant } of entrants) {
    if (result?.branch && (await forge.branchExists(result.branch))) finishers.push({ ...entrant, result });
  }
  const tied = bestByProof(finishers).map(({ result }) => result);
  if (tied.length === 0) return nobody('no attempt left a change');
  const newest = entrants
    .map(({ latest }) => latest)
    .reduce((one, other) => (other.createdAt > one.createdAt ? other : one));
  const withdrawal = await currentWithdrawal(unpublished(newest), forge);
  if (withdrawal) return nobody(reasonDescriptions[withdrawal]);

  const reviews = tied.length > 1 ? await ensureReviews(parts, race, tied) : [];
  if (reviews.some(isUnderWay)) return null;
  const placed = ranked(finishers.map((finisher) => ({ ...finisher, score: scoreOf(finisher.result, reviews) })));
  const others = entrants.filter(({ latest }) => !placed.some((finisher) => finisher.latest === latest));
  const report = raceReport([...placed, ...others.map((entrant) => ({ ...entrant, score: null }))], reviews);
  return { race_id: race, task_id: placed[0]?.result.id ?? null, branch: placed[0]?.result.branch ?? null, report };
}

/** The first result stands. One that a retry has overtaken is dropped: the retry's end calls the judge again. */
function record(parts: JudgeParts, result: RaceResult, judged: Entrant[]): Promise<void> {
  return inTransaction(parts.db, async (trx) => {
    const entrants = await readEntrants(parts, trx, result.race_id);
    if (entrants.some(({ latest }, index) => latest.id !== judged[index]?.latest.id)) return;
    await trx
      .insertInto('race_results')
      .values(result)
      .onConflict((conflict) => conflict.column('race_id').doNothing())
      .execute();
    if (result.task_id === null) await announceAll(parts, trx, result.race_id);
  });
}

async function publishWinner(parts: JudgeParts, forge: ForgeRepository, result: RaceResult, winner: Task) {
  if (winner.pullRequest) return;
  const redactor = await parts.currentSecrets();
  const pullRequest = await openPullRequest({ ...parts, redactor }, forge, winner, result.report);
  if (!pullRequest) return;
  await inTransaction(parts.db, async (trx) => {
    await parts.tasks.attachPullRequest(winner.id, pullRequest, trx);
    await announceAll(parts, trx, result.race_id);
  });
}

async function announceAll(parts: JudgeParts, trx: Database, race: string): Promise<void> {
  for (const { latest } of await readEntrants(parts, trx, race)) await announce(parts, trx, latest);
}
