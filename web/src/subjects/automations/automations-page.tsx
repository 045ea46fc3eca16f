import { CalendarClock, Plus } from 'lucide-react';
import { Link } from 'react-router';
import { useCan, usePages } from '../../api';
import { Card, Empty, LinkButton, Loaded, LoadMore, Page, Table, Time } from '../../ui';
import { autonomyLabels, RunBadge, RunNow, Schedule } from './parts';

export function AutomationsPage() {
  const query = usePages('listAutomations', {});
  const mayRun = useCan()('tasks.run');
  const create = mayRun && (
    <LinkButton to="/automations/new" variant="primary" icon={Plus}>
      New automation
    </LinkButton>
  );
  return (
    <Page title="Automations" description="Your saved prompts, which run on a schedule or on demand." actions={create}>
      <Card flush>
        <Loaded query={query}>
          {({ pages }) => (
            <Table
              label="Automations"
              rows={pages.flatMap((page) => page.definitions)}
              rowKey={({ id }) => id}
              columns={[
                {
                  header: 'Automation',
                  cell: ({ id, name, repositoryNames, autonomy }) => (
                    <div>
                      <Link className="title-link" to={`/automations/${id}`}>
                        {name}
                      </Link>
                      <p className="hint">
                        {autonomyLabels[autonomy]} · {repositoryNames.join(', ')}
                      </p>
                    </div>
                  ),
                },
                { header: 'Schedule', cell: (automation) => <Schedule {...automation} /> },
                { header: 'Next run', cell: ({ nextRunAt }) => nextRunAt && <Time at={nextRunAt} /> },
                {
                  header: 'Last run',
                  cell: ({ lastRun }) =>
                    lastRun ? (
                      <Link to={`/automations/runs/${lastRun.id}`}>
                        <RunBadge state={lastRun.state} />
                      </Link>
                    ) : (
                      <span className="muted">Never</span>
                    ),
                },
                { header: 'Actions', kind: 'actions', cell: ({ id }) => mayRun && <RunNow id={id} /> },
              ]}
              empty={
                <Empty icon={CalendarClock} title="No automations yet">
                  Have an agent check the docs every Monday, or look for outdated dependencies each night. It writes a
                  report, and acts on it only if you allow that.
                </Empty>
              }
            />
          )}
        </Loaded>
        <LoadMore query={query} />
      </Card>
    </Page>
  );
}
