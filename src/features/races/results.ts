import { pullReference } from '../../contract/index.js';
import { type LabelState, statesOf } from '../../engine/reports/index.js';
import type { Task } from '../../engine/tasks/index.js';
import type { Database, Tables } from '../../platform/database/index.js';
import { ISSUE_JOB, type Presentation } from '../issues/index.js';
import { entrantsOf } from './entrants.js';
import { WINNER_JOB } from './job-names.js';

export type RaceResult = Tables['race_results'];

export function resultOf(db: Database, race: string): Promise<RaceResult | undefined> {
  return db.selectFrom('race_results').selectAll().where('race_id', '=', race).executeTakeFirst();
}

/** Every task of a race names it. */
export const raceOf = (task: Task) => String(task.input.race);

/** In a race, only the winner's state counts. */
export function racePresentation(trx: Database): Presentation {
  return {
    async note(latest, siblings) {
      return latest.jobType === ISSUE_JOB && raceNote(latest, await resultOf(trx, raceOf(latest)), siblings);
    },
    // One application of a label has a race for each base.
    async states(siblings) {
      const states: LabelState[] = [];
      for (const race of new Set(siblings.map(raceOf))) {
        const own = siblings.filter((task) => raceOf(task) === race);
        states.push(...statesOfRace(await resultOf(trx, race), own));
      }
      return states;
    },
  };
}

function statesOfRace(result: RaceResult | undefined, tasks: Task[]): LabelState[] {
  const entrants = entrantsOf(tasks);
  const all = statesOf(entrants.flatMap(({ attempts }) => attempts));
  if (!result) return all.includes('waiting') && !all.includes('processing') ? ['waiting'] : ['processing'];
  const winner = entrants.find(({ attempts }) => attempts.some(({ id }) => id === result.task_id));
  if (!winner) return entrants.some((entrant) => entrant.result) ? ['cancelled'] : all;
  const publications = tasks.filter(({ jobType }) => jobType === WINNER_JOB);
  const isRetriedSince = winner.latest.createdAt > (publications.at(-1)?.createdAt ?? '');
  if (isRetriedSince && winner.attempts.some((task) => task.pullRequest)) return statesOf(winner.attempts);
  return publications.length > 0 ? statesOf(publications) : ['processing'];
}

function raceNote(task: Task, result: RaceResult | undefined, siblings: Task[]): string {
  if (!result) return 'This attempt is in a race: when all have ended, the best gets the pull request.';
  if (result.task_id === null) return result.report;
  if (result.branch === task.branch) return 'This attempt won the race.';
  const pull = siblings.find(({ id }) => id === result.task_id)?.pullRequest;
  return `Another attempt won the race${pull ? `: [pull request ${pullReference(pull)}](${pull.url})` : ''}.`;
}
