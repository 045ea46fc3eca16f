import { activeStates, type DashboardDay, outcomeSchema } from '../../contract/index.js';
import { type Database, orNone } from '../../platform/database/index.js';

const DAY_MS = 86_400_000;

export const endedOutcomes = outcomeSchema.options;

export async function countActive(db: Database, repositoryIds?: string[]): Promise<Map<string, number>> {
  const rows = await db
    .selectFrom('tasks')
    .select(({ fn }) => ['state', fn.countAll().as('tasks')])
    .where('state', 'in', activeStates)
    .$if(repositoryIds !== undefined, (query) => query.where('repository_id', 'in', orNone(repositoryIds ?? [])))
    .groupBy('state')
    .execute();
  return new Map(rows.map(({ state, tasks }) => [state, Number(tasks)]));
}

function measures(db: Database, repositoryIds?: string[]) {
  const query = db
    .selectFrom('task_days')
    .select(({ fn }) => ['measure', fn.sum<number>('amount').as('amount')])
    .groupBy('measure');
  return repositoryIds ? query.where('repository_id', 'in', orNone(repositoryIds)) : query;
}

/** Each measure's sum over all days. */
export async function readTotals(db: Database, repositoryIds?: string[]): Promise<Map<string, number>> {
  return new Map((await measures(db, repositoryIds).execute()).map(({ measure, amount }) => [measure, amount]));
}

/** Oldest first; the last is today. */
export async function readDays(db: Database, count: number, repositoryIds?: string[]): Promise<DashboardDay[]> {
  const now = Date.now();
  const dayAt = (index: number) => new Date(now - (count - 1 - index) * DAY_MS).toISOString().slice(0, 10);
  const rows = await measures(db, repositoryIds).select('day').where('day', '>=', dayAt(0)).groupBy('day').execute();
  const amounts = new Map(rows.map(({ day, measure, amount }) => [`${day} ${measure}`, amount]));
  return Array.from({ length: count }, (_, index) => {
    const day = dayAt(index);
    const sum = (measure: string) => amounts.get(`${day} ${measure}`) ?? 0;
    const pullRequests = sum('pull_requests');
    return {
      day,
      outcomes: Object.fromEntries(endedOutcomes.map((outcome) => [outcome, sum(outcome)])) as DashboardDay['outcomes'],
      spendUsd: sum('billed_usd'),
      estimatedUsd: sum('estimated_usd'),
      unmeteredTasks: sum('unmetered_tasks'),
      pullRequests,
      secondsToPullRequest: pullRequests > 0 ? sum('pull_request_ms') / pullRequests / 1000 : null,
    };
  });
}
