import { isTerminal, reasonDescriptions, type WorkItem } from '../../contract/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { isRemoved, isUnderWay } from '../../engine/tasks/index.js';
import { type ItemKind, type Reconciled, statusAfter, type WorkItems } from '../../engine/work-items/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { type AnnounceParts, announce, currentWithdrawal } from '../issues/index.js';
import { type Entrant, entrantsOf } from './entrants.js';
import { REVIEW_JOB, WINNER_JOB } from './job-names.js';
import { bestByProof, ranked } from './ranking.js';
import { raceReport } from './report.js';
import { type RaceResult, raceOf, racePresentation, resultOf } from './results.js';
import { unpublished } from './review-job.js';
import { ensureReviews, type ReviewParts, scoreOf } from './reviews.js';
import { publicationOf } from './winner-job.js';

interface JudgeParts extends ReviewParts, AnnounceParts {
  db: Database;
  repos: Repos;
  workItems: WorkItems;
}

/** A race owns its entrants, their reviews, and the task that publishes the winner. */
export function raceKind(parts: JudgeParts): ItemKind {
  return {
    name: 'race',
    reconcile: (item) => judge(parts, item),
    async announce(trx, task) {
      if (task.jobType === REVIEW_JOB) return;
      const race = raceOf(task);
      // A retry opens a race that nobody won again.
      if (isUnderWay(task)) {
        await trx.deleteFrom('race_results').where('race_id', '=', race).where('task_id', 'is', null).execute();
      }
      await announce(parts, trx, task, racePresentation(trx));
      // The other entrants' comments name the pull request.
      if (task.jobType === WINNER_JOB && isTerminal(task.state)) await announceAll(parts, trx, task.workItemId);
    },
  };
}

/** Each step is stored before the next begins, so any process can take a race up wherever it stands. */
async function judge(parts: JudgeParts, item: WorkItem): Promise<Reconciled> {
  const { db, tasks } = parts;
  if (await isRemoved(db, item.repositoryId)) return {};
  if (!(await resultOf(db, item.key))) {
    const entrants = await readEntrants(parts, db, item.id);
    if (entrants.some(({ latest }) => isUnderWay(latest))) return {};
    const result = await decide(parts, item, entrants);
    if (result) await record(parts, item, result, entrants);
  }
  const result = await resultOf(db, item.key);
  if (!result) return {};
  if (!result.task_id || !result.branch) {
    const wasStopped = (await readEntrants(parts, db, item.id)).every(({ latest }) => latest.state === 'cancelled');
    return { status: statusAfter(wasStopped ? 'cancelled' : 'failed') };
  }
  const winner = await tasks.get(result.task_id);
  if (!winner.pullRequest) await tasks.create(publicationOf(winner, result.branch));
  return {};
}

async function readEntrants({ workItems }: JudgeParts, db: Database, itemId: string): Promise<Entrant[]> {
  return entrantsOf(await workItems.tasksOf(itemId, db));
}

/** Null while reviews are under way. */
async function decide(parts: JudgeParts, item: WorkItem, entrants: Entrant[]) {
  const { repos } = parts;
  const race = item.key;
  const repository = await repos.get(item.repositoryId);
  const forge = repos.forge(repository);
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
  const withdrawal = await currentWithdrawal(unpublished(newest), repos.tracker(repository));
  if (withdrawal) return nobody(reasonDescriptions[withdrawal]);

  const reviews = tied.length > 1 ? await ensureReviews(parts, item, tied) : [];
  if (reviews.some(isUnderWay)) return null;
  const placed = ranked(finishers.map((finisher) => ({ ...finisher, score: scoreOf(finisher.result, reviews) })));
  const others = entrants.filter(({ latest }) => !placed.some((finisher) => finisher.latest === latest));
  const report = raceReport([...placed, ...others.map((entrant) => ({ ...entrant, score: null }))], reviews);
  return { race_id: race, task_id: placed[0]?.result.id ?? null, branch: placed[0]?.result.branch ?? null, report };
}

/** The first result stands. One that a retry has overtaken is dropped: the retry's end calls the judge again. */
function record(parts: JudgeParts, item: WorkItem, result: RaceResult, judged: Entrant[]): Promise<void> {
  return inTransaction(parts.db, async (trx) => {
    const entrants = await readEntrants(parts, trx, item.id);
    if (entrants.some(({ latest }, index) => latest.id !== judged[index]?.latest.id)) return;
    await trx
      .insertInto('race_results')
      .values(result)
      .onConflict((conflict) => conflict.column('race_id').doNothing())
      .execute();
    if (result.task_id === null) await announceAll(parts, trx, item.id);
  });
}

async function announceAll(parts: JudgeParts, trx: Database, itemId: string): Promise<void> {
  for (const { latest } of await readEntrants(parts, trx, itemId))
    await announce(parts, trx, latest, racePresentation(trx));
}
