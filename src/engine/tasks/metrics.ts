import { sql } from 'kysely';
import { type LlmMetrics, sumCosts } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import { spentToday } from './spend.js';

export async function taskMetrics(db: Database, repositoryIds?: string[]): Promise<LlmMetrics> {
  const metrics: LlmMetrics = {
    tasks: 0,
    inputTokens: 0,
    outputTokens: 0,
    costUsd: 0,
    estimated: false,
    unmetered: false,
    estimatedSubscriptionUsd: 0,
    tasksWithUnknownCost: 0,
    spentTodayUsd: repositoryIds ? 0 : await spentToday(db),
    outcomes: {},
    watchdogTrips: {},
    models: [],
  };
  if (repositoryIds?.length === 0) return metrics;

  for (const group of await taskGroups(db, repositoryIds)) {
    const outcome = group.outcome ?? 'active';
    metrics.outcomes[outcome] = (metrics.outcomes[outcome] ?? 0) + group.tasks;
    metrics.costUsd += group.billed;
    metrics.estimatedSubscriptionUsd += group.cost - group.billed;
    metrics.tasksWithUnknownCost += group.unknown;
    metrics.estimated ||= group.estimated > 0 && group.billed > 0;
    metrics.unmetered ||= group.unknown > 0;

    let model = metrics.models.find((known) => known.agent === group.agent && known.model === group.model);
    if (!model) {
      model = { agent: group.agent, model: group.model, tasks: 0, inputTokens: 0, outputTokens: 0, ...sumCosts([]) };
      metrics.models.push(model);
    }
    const marks = { estimated: group.estimated > 0 || group.cost > group.billed, unmetered: group.unknown > 0 };
    Object.assign(model, sumCosts([model, { costUsd: group.cost, ...marks }]));
    for (const total of [metrics, model]) {
      total.tasks += group.tasks;
      total.inputTokens += group.input_tokens;
      total.outputTokens += group.output_tokens;
    }
  }
  for (const { data } of await watchdogEvents(db, repositoryIds)) {
    const rule = String(JSON.parse(data).rule);
    metrics.watchdogTrips[rule] = (metrics.watchdogTrips[rule] ?? 0) + 1;
  }
  return metrics;
}

const sum = (column: string) => sql<number>`cast(sum(${sql.ref(column)}) as double precision)`;

function taskGroups(db: Database, repositoryIds?: string[]) {
  const query = db
    .selectFrom('tasks')
    .select([
      'agent',
      'model',
      'outcome',
      sql<number>`count(*)`.as('tasks'),
      sum('input_tokens').as('input_tokens'),
      sum('output_tokens').as('output_tokens'),
      sum('cost_usd').as('cost'),
      sum('billed_usd').as('billed'),
      sum('cost_unknown').as('unknown'),
      sum('cost_estimated').as('estimated'),
    ])
    .groupBy(['agent', 'model', 'outcome']);
  return (repositoryIds ? query.where('repository_id', 'in', repositoryIds) : query).execute();
}

function watchdogEvents(db: Database, repositoryIds?: string[]) {
  const query = db
    .selectFrom('task_events')
    .innerJoin('tasks', 'tasks.uid', 'task_events.task_id')
    .select('data')
    .where('type', '=', 'watchdog.tripped');
  return (repositoryIds ? query.where('repository_id', 'in', repositoryIds) : query).execute();
}
