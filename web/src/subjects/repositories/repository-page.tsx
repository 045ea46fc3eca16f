import { useNavigate, useParams } from 'react-router';
import { api, useOperation } from '../../api';
import type { Repository } from '../../contract';
import { ActionButton, Card, Form, Loaded, Page, TextArea, TextField } from '../../ui';
import { shortName } from '../tasks/task-parts';
import { Checks } from './checks';
import { PortForwards } from './port-forwards';
import { Secrets } from './secrets';

function Sandbox({ repository: { id, allowedHosts, image } }: { repository: Repository }) {
  return (
    <Card title="Sandbox">
      <Form
        submitLabel="Save"
        done="Saved."
        onSubmit={(values) =>
          api.updateRepository({
            repository: id,
            allowedHosts: values.list('allowedHosts'),
            image: values.optional('image') ?? null,
          })
        }
      >
        <TextArea
          label="Allowed hosts"
          name="allowedHosts"
          className="mono"
          spellCheck={false}
          defaultValue={allowedHosts.join('\n')}
          hint="Reachable in restricted mode. One a line, such as registry.npmjs.org or *.example.com."
        />
        <TextField label="Docker image" name="image" defaultValue={image ?? ''} hint="Only for the Docker sandbox." />
      </Form>
    </Card>
  );
}

export function RepositoryPage() {
  const { id = '' } = useParams();
  const navigate = useNavigate();
  const query = useOperation('getRepository', { repository: id }, { live: false });
  const remove = query.data?.watched && (
    <ActionButton
      action={() => api.removeRepository({ repository: id }).then(() => navigate('/repositories'))}
      confirm={{
        title: 'Stop watching this repository?',
        body: 'Nothing new starts, and its secrets are forgotten. Its tasks stay.',
        label: 'Remove repository',
      }}
    >
      Remove
    </ActionButton>
  );
  return (
    <Page
      title={query.data ? shortName(query.data.name) : 'Repository'}
      description={query.data?.source}
      back={{ to: '/repositories', label: 'Repositories' }}
      actions={remove}
      narrow
    >
      <Loaded query={query}>
        {(repository) => (
          <>
            <Checks repository={repository.id} />
            <Sandbox key={repository.allowedHosts.join()} repository={repository} />
            <Secrets repository={repository.id} />
            <PortForwards repository={repository} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
