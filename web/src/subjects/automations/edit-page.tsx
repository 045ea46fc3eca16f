import { FolderGit2 } from 'lucide-react';
import { useNavigate, useParams } from 'react-router';
import { api, useOperation } from '../../api';
import { type Automation, automationDefaults } from '../../contract';
import { Card, Empty, Form, type FormValues, LinkButton, Loaded, Page } from '../../ui';
import { AutomationFields, readAutomation } from './fields';
import { ALL } from './parts';

const BLANK = { ...automationDefaults, name: '', prompt: '', repositories: [] };

function Editor({ saved }: { saved?: Automation }) {
  const navigate = useNavigate();
  const query = useOperation('listRepositories', {}, { live: false });
  const before = saved ?? BLANK;
  async function save(values: FormValues, revision: string | undefined) {
    const fields = await readAutomation(values, before);
    const { id } = await (saved
      ? api.updateAutomation({ id: saved.id, revision, ...fields })
      : api.createAutomation(fields));
    await navigate(`/automations/${id}`);
  }
  return (
    <Card>
      <Loaded query={query}>
        {({ repositories }) =>
          repositories.length > 0 ? (
            <Form submitLabel="Save" revision={saved?.revision} draft={`automation ${saved?.id}`} onSubmit={save}>
              <AutomationFields before={before} repositories={repositories} />
            </Form>
          ) : (
            <Empty
              icon={FolderGit2}
              title="No repository to report on"
              action={<LinkButton to="/repositories">Repositories</LinkButton>}
            />
          )
        }
      </Loaded>
    </Card>
  );
}

export function NewAutomationPage() {
  return (
    <Page title="New automation" back={ALL} narrow>
      <Editor />
    </Page>
  );
}

export function EditAutomationPage() {
  const { id = '' } = useParams();
  const query = useOperation('getAutomation', { id }, { live: false });
  return (
    <Page title="Edit automation" back={{ to: `/automations/${id}`, label: query.data?.name ?? 'Automation' }} narrow>
      <Loaded query={query}>{(saved) => <Editor saved={saved} />}</Loaded>
    </Page>
  );
}
