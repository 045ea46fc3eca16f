import { FolderGit2, ListChecks } from 'lucide-react';
import { Link } from 'react-router';
import { useCan, useOperation } from '../../api';
import { hostedForgeSchema, type Repository } from '../../contract';
import { forgeNames } from '../../forge-names';
import { Card, Empty, LinkButton, Loaded, Page, Table, Time } from '../../ui';
import { AddRepository } from './add-repository';

function forgeOf({ forge }: Repository): string {
  const hosted = hostedForgeSchema.safeParse(forge);
  return hosted.success ? forgeNames[hosted.data] : 'Local folder';
}

export function RepositoriesPage() {
  const query = useOperation('listRepositories', {}, { live: false });
  const canManage = useCan()('instance.manage_repositories');
  const name = ({ id, name }: Repository) => (
    <Link className="title-link" to={`/repositories/${id}`}>
      {name}
    </Link>
  );
  const actions = ({ id, name }: Repository) => (
    <>
      <LinkButton to={`/tasks/new?repository=${id}`} aria-label={`New task in ${name}`}>
        New task
      </LinkButton>
      <LinkButton variant="quiet" icon={ListChecks} to={`/tasks?repository=${id}`} aria-label={`Tasks of ${name}`} />
    </>
  );
  return (
    <Page
      title="Repositories"
      description="Label an issue in one of these, and an agent starts on it."
      actions={canManage && <AddRepository variant="primary" />}
    >
      <Card flush>
        <Loaded query={query}>
          {({ repositories }) => (
            <Table
              label="Repositories"
              rows={repositories}
              rowKey={({ id }) => id}
              empty={
                <Empty
                  icon={FolderGit2}
                  title="No repository yet"
                  action={canManage && <LinkButton to="/setup">Open the setup guide</LinkButton>}
                >
                  {canManage
                    ? 'Add one from a connected forge, or a folder on this machine.'
                    : 'Ask an administrator to assign you one.'}
                </Empty>
              }
              columns={[
                { header: 'Repository', cell: name },
                { header: 'Forge', cell: forgeOf },
                { header: 'Added', cell: ({ addedAt }) => <Time at={addedAt} /> },
                { header: 'Actions', kind: 'actions', cell: actions },
              ]}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
