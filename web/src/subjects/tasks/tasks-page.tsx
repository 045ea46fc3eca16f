import { ListChecks, Plus, SearchX } from 'lucide-react';
import { type ChangeEvent, useEffect, useRef } from 'react';
import { Link, useSearchParams } from 'react-router';
import { useOperation, usePages } from '../../api';
import type { WorkItemState } from '../../contract';
import { outcomeNames } from '../../contract';
import { Card, Empty, LinkButton, Loaded, LoadMore, Page, plural, Select, Table, TextField, Time } from '../../ui';
import { costOf, shortName } from './task-parts';
import { PullLinks, WorkBadge, workOrigin } from './work-parts';

const reasons = ['needs_review', 'needs_input', 'checks_failed', 'incomplete', 'no_changes', 'failed'] as const;
const stateFilters: { value: string; label: string; state?: WorkItemState; reason?: string }[] = [
  { value: '', label: 'All' },
  { value: 'active', label: 'Working', state: 'working' },
  { value: 'waiting', label: 'Waiting', state: 'waiting' },
  { value: 'needs_person', label: 'Needs you', state: 'needs_person' },
  ...reasons.map((reason) => ({ value: reason, label: outcomeNames[reason], reason })),
  { value: 'done', label: 'Done', state: 'done' },
  { value: 'answered', label: 'Answered', reason: 'answered' },
  { value: 'reverted', label: 'Reverted', reason: 'reverted' },
  { value: 'merged', label: 'Merged', state: 'merged' },
  { value: 'closed', label: 'Closed', state: 'closed' },
  { value: 'cancelled', label: 'Cancelled', reason: 'cancelled' },
];
const all = { value: '', label: 'All' };

/** The filters live in the address, so that a view can be shared. */
function Filters() {
  const [params, setParams] = useSearchParams();
  const repositories = useOperation('listRepositories', { removed: true }, { live: false }).data?.repositories ?? [];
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
        options={[
          all,
          ...repositories.map(({ id, name, watched }) => ({
            value: id,
            label: shortName(name) + (watched ? '' : ' (removed)'),
          })),
        ]}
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
  const query = usePages('listWorkItems', {
    search: params.get('search')?.trim() || undefined,
    repository: params.get('repository') || undefined,
    agent: params.get('agent') || undefined,
    state: filter?.state,
    reason: filter?.reason,
  });
  return (
    <Page title="Tasks" description="All that was asked for, each with its attempts and follow-ups, newest first.">
      <Filters />
      <Card flush>
        <Loaded query={query}>
          {({ pages }) => (
            <Table
              label="Tasks"
              rows={pages.flatMap((page) => page.items)}
              rowKey={({ id }) => id}
              empty={<NoTasks isFiltered={params.size > 0} />}
              columns={[
                {
                  header: 'Work',
                  cell: (work) => (
                    <div>
                      <Link className="title-link" to={`/work/${work.id}`}>
                        {work.title}
                      </Link>
                      <p className="hint clamp">
                        {[
                          workOrigin(work),
                          work.startedBy,
                          work.agent,
                          work.taskCount > 1 && plural(work.taskCount, 'task'),
                        ]
                          .filter(Boolean)
                          .join(' · ')}
                      </p>
                    </div>
                  ),
                },
                { header: 'State', cell: (work) => <WorkBadge work={work} /> },
                {
                  header: 'Pull request',
                  cell: ({ pullRequests }) => pullRequests.length > 0 && <PullLinks pulls={pullRequests} />,
                },
                { header: 'Cost', kind: 'number', cell: costOf },
                { header: 'Asked', kind: 'number', cell: ({ createdAt }) => <Time at={createdAt} /> },
              ]}
            />
          )}
        </Loaded>
        <LoadMore query={query} />
      </Card>
    </Page>
  );
}
