import { costOfDays, type DashboardDay } from '../../contract';
import { formatCost, formatDuration, formatMoney, plural } from '../../ui';
import { BarChart, type Series } from './bar-chart';

const done: Series = { name: 'Done', colour: 'chart-good', of: ({ outcomes }) => outcomes.done };
const outcomeSeries: Series[] = [
  done,
  { name: 'Needs you', colour: 'chart-plain', of: ({ outcomes }) => outcomes.needs_review + outcomes.needs_input },
  { name: 'Partial', colour: 'chart-partial', of: ({ outcomes }) => outcomes.incomplete + outcomes.checks_failed },
  { name: 'Failed', colour: 'chart-bad', of: ({ outcomes }) => outcomes.failed },
  {
    name: 'Other',
    colour: 'border-strong',
    of: ({ outcomes }) => outcomes.answered + outcomes.no_changes + outcomes.cancelled,
  },
];

const formatSeconds = (seconds: number) => formatDuration(seconds * 1000);

export function Charts({ days }: { days: DashboardDay[] }) {
  const total = (of: Series['of']) => days.reduce((sum, day) => sum + of(day), 0);
  const ended = outcomeSeries.reduce((sum, { of }) => sum + total(of), 0);
  const pullRequests = total((day) => day.pullRequests);
  const waited = total((day) => (day.secondsToPullRequest ?? 0) * day.pullRequests);
  return (
    <div className="grid">
      <BarChart
        title="Outcomes"
        headline={ended > 0 ? `${total(done.of)} of ${plural(ended, 'task')} done` : 'No task has ended yet'}
        days={days}
        series={outcomeSeries}
        format={String}
      />
      <BarChart
        title="Spend"
        headline={`${formatCost(costOfDays(days))} in ${plural(days.length, 'day')}`}
        days={days}
        series={[{ name: 'Charged to API keys', colour: 'chart-plain', of: (day) => day.spendUsd }]}
        format={formatMoney}
      />
      <BarChart
        title="Time to pull request"
        headline={pullRequests > 0 ? `${formatSeconds(waited / pullRequests)} on average` : 'No pull request yet'}
        days={days}
        series={[{ name: 'Daily average', colour: 'chart-plain', of: (day) => day.secondsToPullRequest ?? 0 }]}
        format={formatSeconds}
      />
    </div>
  );
}
