import { type LabelState, statesOf } from '../../engine/reports/index.js';
import { putOnAgenda } from '../../engine/scheduler/index.js';
import type { Task } from '../../engine/tasks/index.js';
import type { Database, Tables } from '../../platform/database/index.js';
import { inputOf } from '../issues/index.js';
import { entrantsOf, isUnderWay } from './entrants.js';

export const RACE_TOPIC = 'race';

export type RaceResult = Tables['race_results'];

/** A race is one application of a label on one base. Null stands for the default branch. */
export const raceId = (correlationId: string, baseBranch: string | null) => `${correlationId}:${baseBranch ?? ''}`;
export const correlationOf = (race: string) => race.slice(0, race.indexOf(':'));

export function resultOf(db: Database, race: string): Promise<RaceResult | undefined> {
  return db.selectFrom('race_results').selectAll().where('race_id', '=', race).executeTakeFirst();
}

export function callJudge(trx: Database, { repositoryId }: Task, race: string): Promise<void> {
  return putOnAgenda(trx, RACE_TOPIC, { repositoryId, subject: race }, Date.now());
}

/** A retry opens a race that nobody won again. Call it under the issue's lock. */
export async function followEntrant(trx: Database, task: Task, race: string): Promise<void> {
  if (!isUnderWay(task)) return callJudge(trx, task, race);
  await trx.deleteFrom('race_results').where('race_id', '=', race).where('task_id', 'is', null).execute();
}

/** The labels for one application's tasks: in a race, only the winner's state counts. */
export async function statesWithRaces(trx: Database, siblings: Task[]): Promise<LabelState[]> {
  const races = new Set(siblings.flatMap((task) => inputOf(task).race ?? []));
  if (races.size === 0) return statesOf(siblings);
  const states: LabelState[] = [];
  for (const race of races) states.push(...statesOfRace(race, await resultOf(trx, race), siblings));
  return states;
}

function statesOfRace(race: string, result: RaceResult | undefined, siblings: Task[]): LabelState[] {
  const entrants = entrantsOf(race, siblings);
  const all = statesOf(entrants.flatMap(({ attempts }) => attempts));
  if (!result) return all.includes('waiting') && !all.includes('processing') ? ['waiting'] : ['processing'];
  const winner = entrants.find(({ attempts }) => attempts.some(({ id }) => id === result.task_id));
  if (!winner) return entrants.some((entrant) => entrant.result) ? ['cancelled'] : all;
  return winner.attempts.some((task) => task.pullRequest) ? statesOf(winner.attempts) : ['processing'];
}

/** For an entrant's status comment. */
export function raceNote(task: Task, result: RaceResult | undefined, siblings: Task[]): string {
  if (!result) return 'This attempt is in a race: when all have ended, the best gets the pull request.';
  if (result.task_id === null) return result.report;
  if (result.branch === task.branch) return 'This attempt won the race.';
  const pull = siblings.find(({ id }) => id === result.task_id)?.pullRequest;
  return `Another attempt won the race${pull ? `: [pull request #${pull.number}](${pull.url})` : ''}.`;
}
