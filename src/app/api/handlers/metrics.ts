import { activeStates } from '../../../contract/index.js';
import { countActive, endedOutcomes, readTotals } from '../../../engine/tasks/index.js';
import { readFigures } from '../../overview/index.js';
import type { ApiParts, RawHandlers } from '../types.js';

/** The figures are the instance's, from the database, so every process gives the same. */
export function metricHandlers({ db }: ApiParts) {
  return {
    async readMetrics(context, { repositoryIds }) {
      const { Counter, Gauge, Registry } = await import('prom-client');
      const [active, totals] = [await countActive(db, repositoryIds), await readTotals(db, repositoryIds)];
      const total = (measure: string) => totals.get(measure) ?? 0;
      const registry = new Registry();
      const metric = (name: string, help: string, ...labelNames: string[]) => ({
        name: `pullwright_${name}`,
        help,
        labelNames,
        registers: [registry],
      });

      const tasks = new Gauge(metric('tasks', 'Tasks that have not ended.', 'state'));
      for (const state of activeStates) tasks.set({ state }, active.get(state) ?? 0);
      const ended = new Counter(metric('tasks_ended_total', 'Tasks that have ended.', 'outcome'));
      for (const outcome of endedOutcomes) ended.inc({ outcome }, total(outcome));
      new Counter(metric('spend_usd_total', 'What was charged to keys.')).inc(total('billed_usd'));
      new Counter(metric('estimated_spend_usd_total', 'The part of it that is an estimate.')).inc(
        total('estimated_usd'),
      );
      new Counter(metric('unmetered_tasks_total', 'Tasks whose spend could not be seen.')).inc(
        total('unmetered_tasks'),
      );
      new Counter(metric('pull_requests_total', 'Pull requests that were opened.')).inc(total('pull_requests'));
      const waited = new Counter(
        metric('pull_request_seconds_total', 'The time from their requests to their opening.'),
      );
      waited.inc(total('pull_request_ms') / 1000);
      const labels = ['repository', 'agent', 'model'];
      const pulls = new Gauge(
        metric('pull_requests', 'Pull requests that were opened, by what became of them.', ...labels, 'state'),
      );
      const toMerge = new Gauge(metric('median_seconds_to_merge', 'From the opening of a pull request.', ...labels));
      const perMerged = new Gauge(
        metric('cost_per_merged_usd', 'All that was spent on changes, for each merged pull request.', ...labels),
      );
      for (const row of (await readFigures(db, repositoryIds)).rows) {
        const of = { repository: row.repository, agent: row.agent ?? '', model: row.model ?? '' };
        const counts = {
          open: row.stillOpen,
          merged_untouched: row.mergedUntouched,
          merged_after_changes: row.mergedAfterChanges,
          closed: row.closed,
        };
        for (const [state, count] of Object.entries(counts)) pulls.set({ ...of, state }, count);
        if (row.medianSecondsToMerge !== null) toMerge.set(of, row.medianSecondsToMerge);
        if (row.costPerMergedUsd !== null) perMerged.set(of, row.costPerMergedUsd);
      }
      return context.text(await registry.metrics(), 200, { 'Content-Type': registry.contentType });
    },
  } satisfies Partial<RawHandlers>;
}
