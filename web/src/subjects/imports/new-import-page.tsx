import { FolderGit2 } from 'lucide-react';
import { useNavigate } from 'react-router';
import { api, useOperation } from '../../api';
import { formatOfFile, IMPORT_LIMITS, importFormats, type Repository } from '../../contract';
import { Card, Empty, Form, type FormValues, LinkButton, Loaded, Page, Select, TextArea, TextField } from '../../ui';

const formats = [
  { value: '', label: 'Tell from the content' },
  { value: 'markdown', label: 'Markdown' },
  { value: 'csv', label: 'CSV' },
  { value: 'json', label: 'JSON' },
  { value: 'text', label: 'Text, for an agent to turn into issues (charged)' },
];

async function readList(values: FormValues) {
  const format = importFormats.find((each) => each === values.text('format'));
  const file = values.data.get('file');
  if (!(file instanceof File && file.name)) return { taskDescription: values.text('taskDescription'), format };
  if (values.optional('taskDescription')) throw new Error('There is both a text and a file; clear one of them.');
  if (file.size > IMPORT_LIMITS.bytes) {
    throw new Error(`${file.name} is larger than ${IMPORT_LIMITS.bytes / 2 ** 20} MB; split it.`);
  }
  return { taskDescription: await file.text(), format: format ?? formatOfFile(file.name) };
}

function ImportForm({ repositories }: { repositories: Repository[] }) {
  const navigate = useNavigate();
  async function preview(values: FormValues) {
    const { id } = await api.previewImport({ repository: values.text('repository'), ...(await readList(values)) });
    await navigate(`/import/${id}`);
  }
  return (
    <Form draft="import" submitLabel="Preview" onSubmit={preview}>
      <Select
        label="Repository"
        name="repository"
        options={repositories.map(({ id, name }) => ({ value: id, label: name }))}
      />
      <TextArea
        label="Tasks"
        name="taskDescription"
        rows={10}
        placeholder={'- Fix the rounding of refunds\n  They are a cent short.\n- Export orders as CSV'}
        hint={`A Markdown list, or CSV or JSON with title and body, of up to ${IMPORT_LIMITS.items} tasks. For prose, choose the format Text: the default agent then drafts issues, which is charged like a task.`}
      />
      <TextField label="Or a file" name="file" type="file" accept=".md,.markdown,.csv,.tsv,.json,.txt" />
      <Select label="Format" name="format" options={formats} />
    </Form>
  );
}

export function NewImportPage() {
  const query = useOperation('listRepositories', {});
  return (
    <Page title="Import tasks" description="Turn a list into issues. Nothing is created before you approve it." narrow>
      <Card>
        <Loaded query={query}>
          {({ repositories }) =>
            repositories.length > 0 ? (
              <ImportForm repositories={repositories} />
            ) : (
              <Empty
                icon={FolderGit2}
                title="No repository to import into"
                action={<LinkButton to="/repositories">Repositories</LinkButton>}
              >
                Add one from GitHub, Gitea or GitLab first.
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
