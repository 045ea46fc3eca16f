import { ListChecks, Plus, Search, SearchX } from 'lucide-react';
import { type ChangeEvent, useEffect, useRef } from 'react';
import { useSearchParams } from 'react-router';
import { useOperation, usePages } from '../../api';
import { activeStates, type Outcome, outcomeNames, type TaskState } from '../../contract';
import { Card, Empty, LinkButton, Loaded, LoadMore, Page, Select, Table, TaskBadge, TextField, Time } from '../../ui';
import { costOf, Duration, shortName, TaskTitle } from './task-parts';

const completedOutcomes = [
  'done',
  'needs_review',
  'needs_input',
  'checks_failed',
  'incomplete',
  'answered',
  'no_changes',
] as const;
const stateFilters: { value: string; label: string; states?: TaskState[]; outcomes?: Outcome[] }[] = [
  { value: '', label: 'All' },
  { value: 'active', label: 'In progress', states: [...activeStates] },
  { value: 'waiting', label: 'Queued or waiting', states: ['queued', 'waiting'] },
  { value: 'completed', label: 'Completed', states: ['completed'] },
  ...completedOutcomes.map((value) => ({ value, label: outcomeNames[value], outcomes: [value] })),
  { value: 'failed', label: 'Failed', states: ['failed'] },
  { value: 'cancelled', label: 'Cancelled', states: ['cancelled'] },
];
const all = { value: '', label: 'All' };

/** The filters live in the address, so that a view can be shared. */
function Filters() {
  const [params, setParams] = useSearchParams();
  const repositories = useOperation('listRepositories', {}, { live: false }).data?.repositories ?? [];
  const agents = useOperation('listAgentChoices', {}, { live: false }).data?.agents ?? [];
  const search = useRef<HTMLInputElement>(null);
  function onChange({ target }: ChangeEvent<HTMLInputElement | HTMLSelectElement>) {
    const next = new URLSearchParams(location.search);
    if (target.value) next.set(target.name, target.value);
    else next.delete(target.name);
    setParams(next, { replace: true });
  }
  const bound = (name: string) => ({ name, value: params.get(name) ?? '', onChange });
  // The address changes a moment after each key, too late to hold the text; it resets the field only from outside.
  useEffect(() => {
    if (search.current && search.current !== document.activeElement) search.current.value = params.get('search') ?? '';
  }, [params]);
  return (
    <search className="task-filters">
      <TextField
        ref={search}
        label="Search"
        name="search"
        type="search"
        placeholder="Title"
        maxLength={200}
        onChange={onChange}
      />
      <Select label="State" options={stateFilters} {...bound('state')} />
      <Select
        label="Repository"
        options={[all, ...repositories.map(({ id, name }) => ({ value: id, label: shortName(name) }))]}
        {...bound('repository')}
      />
      <Select label="Agent" options={[all, ...agents.map(({ alias }) => alias)]} {...bound('agent')} />
    </search>
  );
}

function NoTasks({ isFiltered }: { isFiltered: boolean }) {
  if (isFiltered) {
    return <Empty icon={SearchX} title="No task matches" action={<LinkButton to="/tasks">Clear filters</LinkButton>} />;
  }
  const action = (
    <LinkButton variant="primary" icon={Plus} to="/tasks/new">
      Start a task
    </LinkButton>
  );
  return (
    <Empty icon={ListChecks} title="No tasks yet" action={action}>
      Label an issue in a watched repository, or describe the work here.
    </Empty>
  );
}

export function TasksPage() {
  const [params] = useSearchParams();
  const filter = stateFilters.find(({ value }) => value === params.get('state'));
  const query = usePages('listTasks', {
    search: params.get('search')?.trim() || undefined,
    repository: params.get('repository') || undefined,
    agent: params.get('agent') || undefined,
    state: filter?.states,
    outcome: filter?.outcomes,
  });
  // A page of a search may be empty and still have a next one.
  const { data, hasNextPage, isFetching, isError, fetchNextPage } = query;
  const mustGoOn = hasNextPage && !isError && data?.pages.at(-1)?.tasks.length === 0;
  useEffect(() => {
    if (mustGoOn && !isFetching) void fetchNextPage();
  }, [mustGoOn, isFetching, fetchNextPage]);
  return (
    <Page title="Tasks" description="Every run of an agent, newest first.">
      <Filters />
      <Card flush>
        <Loaded query={query}>
          {({ pages }) => (
            <Table
              label="Tasks"
              rows={pages.flatMap((page) => page.tasks)}
              rowKey={(task) => task.id}
              empty={
                hasNextPage ? (
                  <Empty icon={Search} title="Searching older tasks" />
                ) : (
                  <NoTasks isFiltered={params.size > 0} />
                )
              }
              columns={[
                { header: 'Task', cell: (task) => <TaskTitle task={task} /> },
                { header: 'State', cell: (task) => <TaskBadge task={task} /> },
                { header: 'Cost', kind: 'number', cell: costOf },
                { header: 'Duration', kind: 'number', cell: (task) => <Duration task={task} /> },
                { header: 'Created', kind: 'number', cell: (task) => <Time at={task.createdAt} /> },
              ]}
            />
          )}
        </Loaded>
        <LoadMore query={query} />
      </Card>
    </Page>
  );
}
