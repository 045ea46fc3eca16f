import { ChartBar } from 'lucide-react';
import type { ChangeEvent } from 'react';
import { useSearchParams } from 'react-router';
import { useOperation } from '../../api';
import type { PullFigures } from '../../contract';
import { Card, Empty, formatCost, formatDuration, Loaded, Page, Select, Table } from '../../ui';
import type { NamedFigures, Part } from './bars';
import { Bars } from './bars';

const groupings = { byAgent: 'Agent', byModel: 'Model', byRepository: 'Repository' };
const periods = [
  { value: '30', label: 'The last 30 days' },
  { value: '90', label: 'The last 90 days' },
  { value: 'all', label: 'All time' },
];

const fates: Part[] = [
  { name: 'Merged untouched', colour: 'chart-good', of: (row) => row.mergedUntouched },
  { name: 'Merged after changes', colour: 'chart-plain', of: (row) => row.mergedAfterChanges },
  { name: 'Closed', colour: 'chart-bad', of: (row) => row.closed },
  { name: 'Open', colour: 'border-strong', of: (row) => row.stillOpen },
];

const costEach = ({ cost, costPerMergedUsd: costUsd, mergedUntouched, mergedAfterChanges }: PullFigures) =>
  mergedUntouched + mergedAfterChanges > 0 ? formatCost({ ...cost, costUsd }) : '–';
const timeToMerge = ({ medianSecondsToMerge: seconds }: PullFigures) =>
  seconds === null ? '–' : formatDuration(seconds * 1000);

function Shown({ rows, total, grouping }: { rows: NamedFigures[]; total: PullFigures; grouping: string }) {
  const single = (of: Part['of']) => [{ name: '', colour: 'chart-plain', of }];
  return (
    <>
      <div className="grid">
        <Bars
          title="Pull requests"
          rows={rows}
          parts={fates}
          caption={(row) => `${row.mergedUntouched + row.mergedAfterChanges} of ${row.opened} merged`}
        />
        <Bars
          title="Cost for each merged one"
          rows={rows}
          parts={single((row) => row.costPerMergedUsd ?? 0)}
          caption={costEach}
        />
        <Bars
          title="Median time to merge"
          rows={rows}
          parts={single((row) => row.medianSecondsToMerge ?? 0)}
          caption={timeToMerge}
        />
      </div>
      <Card flush>
        <Table
          label="Figures"
          rows={[...rows, { ...total, name: '' }]}
          rowKey={({ name }) => name}
          columns={[
            { header: grouping, cell: ({ name }) => name || <strong>All</strong> },
            { header: 'Opened', kind: 'number', cell: ({ opened }) => opened },
            ...fates.slice(0, 3).map(({ name, of }) => ({ header: name, kind: 'number' as const, cell: of })),
            { header: 'To merge', kind: 'number', cell: timeToMerge },
            { header: 'Each merged', kind: 'number', cell: costEach },
          ]}
        />
      </Card>
      <p className="hint">
        The cost for each merged pull request includes the tasks that failed and the pull requests that were closed.
      </p>
    </>
  );
}

export function FiguresPage() {
  const [params, setParams] = useSearchParams();
  const by =
    (Object.keys(groupings) as (keyof typeof groupings)[]).find((each) => each === params.get('by')) ?? 'byAgent';
  const days = periods.find(({ value }) => value === params.get('days'))?.value ?? '30';
  const query = useOperation(
    'getFigures',
    { days: Number(days) || undefined },
    { live: false, keepPrevious: true, refetchInterval: 60_000 },
  );
  const bound = (name: string, value: string) => ({
    name,
    value,
    onChange: ({ target }: ChangeEvent<HTMLSelectElement>) =>
      setParams({ by, days, [name]: target.value }, { replace: true }),
  });
  return (
    <Page title="Figures" description="Is it worth it? What became of the pull requests, and what they cost.">
      <div className="figures-filters">
        <Select
          label="For each"
          options={Object.entries(groupings).map(([value, label]) => ({ value, label }))}
          {...bound('by', by)}
        />
        <Select label="Period" options={periods} {...bound('days', days)} />
      </div>
      <Loaded query={query}>
        {(figures) =>
          figures.total.opened > 0 ? (
            <Shown rows={figures[by]} total={figures.total} grouping={groupings[by]} />
          ) : (
            <Card>
              <Empty icon={ChartBar} title="No pull request in this period">
                Once some are opened on a forge, this shows how many are merged, how soon and at what cost.
              </Empty>
            </Card>
          )
        }
      </Loaded>
    </Page>
  );
}
