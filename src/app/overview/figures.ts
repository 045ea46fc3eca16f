import { sql } from 'kysely';
import {
  type Cost,
  costOf,
  type Figures,
  type PullFigures,
  sumCosts,
  type WorkItemKind,
} from '../../contract/index.js';
import { type Database, orNone, type Tables } from '../../platform/database/index.js';

/** Plans, imports, automations' reports and trials open no pull request. */
const CHANGING_KINDS: WorkItemKind[] = ['issue', 'submission', 'race', 'goal', 'pull_request'];

interface Group {
  repository: string;
  agent: string | null;
  model: string | null;
  pulls: Pick<Tables['opened_pulls'], 'state' | 'opened_at' | 'merged_at'>[];
  costs: Cost[];
}

/** A pull request counts for the agent that opened it, and a task's cost for the agent that ran. */
export async function readFigures(db: Database, repositoryIds: string[] | undefined, since = 0): Promise<Figures> {
  const hosted = db.selectFrom('repositories').select(['id', 'name']).where('forge', '!=', 'local');
  const repositories = await (repositoryIds ? hosted.where('id', 'in', orNone(repositoryIds)) : hosted).execute();
  const names = new Map(repositories.map(({ id, name }) => [id, name]));
  const ids = orNone([...names.keys()]);
  const groups = new Map<string, Group>();
  function groupOf({
    repository_id,
    agent,
    model,
  }: {
    repository_id: string;
    agent: string | null;
    model: string | null;
  }) {
    const repository = names.get(repository_id) ?? '';
    const key = JSON.stringify([repository, agent, model]);
    const group = groups.get(key) ?? { repository, agent, model, pulls: [], costs: [] };
    groups.set(key, group);
    return group;
  }

  const pulls = db
    .selectFrom('opened_pulls')
    .selectAll()
    .where('repository_id', 'in', ids)
    .where('opened_at', '>=', since);
  for (const pull of await pulls.execute()) groupOf(pull).pulls.push(pull);
  const spending = await db
    .selectFrom('tasks')
    .select([
      'repository_id',
      'agent',
      'model',
      sql<number>`sum(cost_usd)`.as('usd'),
      sql<number>`max(case when cost_estimated = 1 or cost_usd > billed_usd then 1 else 0 end)`.as('estimated'),
      sql<number>`max(cost_unknown)`.as('unmetered'),
    ])
    .where('repository_id', 'in', ids)
    .where('item_kind', 'in', CHANGING_KINDS)
    .where('agent', 'is not', null)
    .where('created_at', '>=', since)
    .groupBy(['repository_id', 'agent', 'model'])
    .execute();
  for (const row of spending)
    groupOf(row).costs.push(costOf(row.usd, { estimated: row.estimated > 0, unmetered: row.unmetered > 0 }));

  const all = [...groups].sort(([one], [other]) => one.localeCompare(other)).map(([, group]) => group);
  const by = (name: (group: Group) => string) =>
    [...new Set(all.map(name))]
      .sort()
      .map((each) => ({ name: each, ...summed(all.filter((group) => name(group) === each)) }));
  return {
    total: summed(all),
    byRepository: by(({ repository }) => repository),
    byAgent: by(({ agent }) => agent ?? 'none'),
    byModel: by(({ agent, model }) => model ?? `${agent}'s own`),
    rows: all.map((group) => ({
      repository: group.repository,
      agent: group.agent,
      model: group.model,
      ...summed([group]),
    })),
  };
}

function summed(groups: Group[]): PullFigures {
  const pulls = groups.flatMap((group) => group.pulls);
  const count = (wanted: string) => pulls.filter(({ state }) => state === wanted).length;
  const [mergedUntouched, mergedAfterChanges] = [count('merged_untouched'), count('merged_after_changes')];
  const merged = mergedUntouched + mergedAfterChanges;
  const cost = sumCosts(groups.flatMap(({ costs }) => costs));
  // The forge's clock is not ours, and counts whole seconds.
  const waits = pulls.flatMap(({ opened_at, merged_at }) =>
    merged_at === null ? [] : Math.max(0, merged_at - opened_at) / 1000,
  );
  return {
    ...{
      opened: pulls.length,
      stillOpen: count('open'),
      mergedUntouched,
      mergedAfterChanges,
      closed: count('closed'),
      cost,
    },
    medianSecondsToMerge: medianOf(waits),
    costPerMergedUsd: merged > 0 && cost.costUsd !== null ? cost.costUsd / merged : null,
  };
}

function medianOf(values: number[]): number | null {
  const sorted = values.toSorted((one, other) => one - other);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}
