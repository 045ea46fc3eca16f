import { History, Plus } from 'lucide-react';
import { Link } from 'react-router';
import { useCan, useOperation } from '../../api';
import { Card, Empty, LinkButton, Loaded, Page, Table, Time } from '../../ui';
import { ReplayBadge } from './badges';

export function ReplaysPage() {
  const query = useOperation('listReplays', {}, { refetchInterval: 10_000 });
  const create = useCan()('tasks.run') && (
    <LinkButton to="/replays/new" variant="primary" icon={Plus}>
      New replay
    </LinkButton>
  );
  return (
    <Page title="Replays" description="Which agent solves your kind of issue, and at what price?" actions={create}>
      <Card flush>
        <Loaded query={query}>
          {({ replays }) => (
            <Table
              label="Replays"
              rows={replays}
              rowKey={({ id }) => id}
              columns={[
                {
                  header: 'Repository',
                  cell: ({ id, repository }) => (
                    <Link className="title-link" to={`/replays/${id}`}>
                      {repository}
                    </Link>
                  ),
                },
                { header: 'Agents', cell: ({ agents }) => agents.join(', ') || 'None: a free check' },
                { header: 'Status', cell: ({ state }) => <ReplayBadge state={state} /> },
                { header: 'Started', cell: ({ createdAt }) => <Time at={createdAt} /> },
              ]}
              empty={
                <Empty icon={History} title="No replays yet">
                  Agents redo a repository's past commits, and are judged by the tests that came with them.
                </Empty>
              }
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
