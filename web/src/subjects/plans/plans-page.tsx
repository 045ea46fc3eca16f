import { ListTree, Plus } from 'lucide-react';
import { Link } from 'react-router';
import { api, useCan, usePages } from '../../api';
import { Card, Empty, LinkButton, Loaded, LoadMore, Page, plural, Table, TextArea, Time } from '../../ui';
import { StartPage } from '../tasks/start-page';
import { PlanBadge } from './badges';

export function PlansPage() {
  const query = usePages('listPlans', {});
  const create = useCan()('tasks.run') && (
    <LinkButton to="/plans/new" variant="primary" icon={Plus}>
      New plan
    </LinkButton>
  );
  return (
    <Page title="Plans" description="Work that takes several pull requests, in the right order." actions={create}>
      <Card flush>
        <Loaded query={query}>
          {({ pages }) => (
            <Table
              label="Plans"
              rows={pages.flatMap(({ plans }) => plans)}
              rowKey={({ id }) => id}
              columns={[
                {
                  header: 'Plan',
                  cell: ({ id, title }) => (
                    <Link className="title-link" to={`/plans/${id}`}>
                      {title}
                    </Link>
                  ),
                },
                { header: 'Status', cell: (plan) => <PlanBadge plan={plan} /> },
                { header: 'Repository', cell: ({ repository }) => repository },
                {
                  header: 'Issues',
                  cell: ({ approvedAt, progress: { settled, total } }) =>
                    approvedAt ? `${settled} of ${total} settled` : plural(total, 'issue'),
                },
                { header: 'Created', cell: ({ createdAt }) => <Time at={createdAt} /> },
              ]}
              empty={
                <Empty icon={ListTree} title="No plans yet">
                  Describe a feature, and an agent drafts the issues for you to edit and approve.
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

export function NewPlanPage() {
  return (
    <StartPage
      noun="plan"
      description="An agent reads the repository and drafts issues. Nothing reaches the forge until you approve them."
      submitLabel="Draft plan"
      read={(values) => ({ description: values.text('description') })}
      start={async (request) => `/plans/${(await api.createPlan(request)).id}`}
      main={
        <TextArea
          label="What should be built?"
          name="description"
          rows={9}
          required
          autoFocus
          hint="The spend cap applies to each of the plan's tasks."
        />
      }
    />
  );
}
