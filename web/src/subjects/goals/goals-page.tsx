import { Plus, Target } from 'lucide-react';
import { Link } from 'react-router';
import { api, useCan, usePages } from '../../api';
import { Card, Empty, formatCost, LinkButton, Loaded, LoadMore, Page, Table, TextArea, Time } from '../../ui';
import { StartPage } from '../tasks/start-page';
import { DeadlineField, GoalBadge, readDeadline } from './parts';

export function GoalsPage() {
  const query = usePages('listGoals', {});
  const create = useCan()('tasks.run') && (
    <LinkButton to="/goals/new" variant="primary" icon={Plus}>
      New goal
    </LinkButton>
  );
  return (
    <Page title="Goals" description="Long work in rounds, on one branch, that you can steer." actions={create}>
      <Card flush>
        <Loaded query={query}>
          {({ pages }) => (
            <Table
              label="Goals"
              rows={pages.flatMap(({ goals }) => goals)}
              rowKey={({ id }) => id}
              columns={[
                {
                  header: 'Goal',
                  cell: ({ id, title }) => (
                    <Link className="title-link" to={`/goals/${id}`}>
                      {title}
                    </Link>
                  ),
                },
                { header: 'Status', cell: ({ status }) => <GoalBadge status={status} /> },
                { header: 'Repository', cell: ({ repository }) => repository },
                { header: 'Rounds', kind: 'number', cell: ({ roundCount }) => roundCount },
                { header: 'Cost', kind: 'number', cell: ({ usage }) => formatCost(usage) },
                { header: 'Started', cell: ({ createdAt }) => <Time at={createdAt} /> },
              ]}
              empty={
                <Empty icon={Target} title="No goals yet">
                  State an objective, and an agent works toward it until the checks pass or a limit is reached.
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

export function NewGoalPage() {
  return (
    <StartPage
      noun="goal"
      description="An agent works in rounds, and pushes a checkpoint to one draft pull request after each."
      submitLabel="Start goal"
      read={(values) => ({ objective: values.text('objective'), deadline: readDeadline(values) })}
      start={async (request) => `/goals/${(await api.createGoal(request)).id}`}
      main={
        <TextArea
          label="What must be true in the end?"
          name="objective"
          rows={9}
          required
          autoFocus
          hint="The first line is the title. The spend cap is for all rounds together."
        />
      }
      more={() => <DeadlineField hint="Optional. The goal stops then, done or not." />}
    />
  );
}
