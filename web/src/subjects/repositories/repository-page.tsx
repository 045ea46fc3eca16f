import { useNavigate, useParams } from 'react-router';
import { api, useCan, useOperation } from '../../api';
import type { OutputOf } from '../../contract';
import { ActionButton, Card, Form, Loaded, Page, TextArea, TextField } from '../../ui';
import { shortName } from '../tasks/task-parts';
import { Checks } from './checks';
import { DefaultAgent } from './default-agent';
import { Notes } from './notes';
import { PortForwards } from './port-forwards';
import { Secrets } from './secrets';
import { Tracker } from './tracker';

function Sandbox({ repository: { id, allowedHosts, image, revision } }: { repository: OutputOf<'getRepository'> }) {
  return (
    <Card title="Sandbox">
      <Form
        submitLabel="Save"
        done="Saved."
        revision={revision}
        draft={`sandbox ${id}`}
        onSubmit={(values, seen) =>
          api.updateRepository({
            revision: seen,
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
  const canManage = useCan()('instance.manage_repositories');
  const remove = canManage && query.data?.watched && (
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
            {canManage && <Checks repository={repository.id} />}
            {repository.defaultAgent && <DefaultAgent repository={repository} />}
            <Notes repository={repository.id} />
            {canManage && <Sandbox repository={repository} />}
            {canManage && <Secrets repository={repository.id} />}
            {canManage && <PortForwards repository={repository} />}
            {canManage && repository.watched && <Tracker repository={repository} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
