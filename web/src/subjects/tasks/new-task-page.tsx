import { FolderGit2 } from 'lucide-react';
import { useId, useRef, useState } from 'react';
import { useNavigate, useSearchParams } from 'react-router';
import { api, useCan, useOperation } from '../../api';
import type { InputOf, Repository } from '../../model';
import { useParts } from '../../subject';
import { Card, Empty, Form, type FormValues, LinkButton, Loaded, Page, Select, TextArea, TextField } from '../../ui';
import { RunFields, readRunFields } from './run-fields';

/** The same request keeps its key, so sending it again after a lost answer starts no second task. */
function useIdempotencyKey() {
  const keys = useRef(new Map<string, string>()).current;
  return (request: object) => {
    const text = JSON.stringify(request);
    // `randomUUID` is missing on plain HTTP.
    const key = keys.get(text) ?? crypto.getRandomValues(new Uint32Array(4)).join('-');
    keys.set(text, key);
    return key;
  };
}

function BaseField({ repository }: { repository: string }) {
  const { data } = useOperation('listBranches', { repository, limit: 500 }, { live: false });
  const branches = useId();
  return (
    <div>
      <TextField label="Base branch" name="baseBranch" list={branches} placeholder={data?.defaultBranch} />
      <datalist id={branches}>
        {data?.branches.map((branch) => (
          <option key={branch} value={branch} />
        ))}
      </datalist>
    </div>
  );
}

function NewTaskForm({ repositories, first }: { repositories: Repository[]; first: Repository }) {
  const [repository, setRepository] = useState(first.id);
  const extras = useParts((subject) => subject.newTaskFields);
  const keyOf = useIdempotencyKey();
  const navigate = useNavigate();

  async function submit(values: FormValues) {
    const request: InputOf<'submitTask'> = {
      repository,
      instruction: values.text('instruction').trim(),
      baseBranch: values.optional('baseBranch'),
      ...readRunFields(values),
    };
    for (const { read } of extras) Object.assign(request, read(values));
    const task = await api.submitTask({ ...request, idempotencyKey: keyOf(request) });
    await navigate(`/tasks/${task.id}`);
  }

  return (
    <Form onSubmit={submit} submitLabel="Start task">
      <div className="grid">
        <Select
          label="Repository"
          name="repository"
          value={repository}
          options={repositories.map(({ id, name }) => ({ value: id, label: name }))}
          onChange={(event) => setRepository(event.target.value)}
        />
        <BaseField key={repository} repository={repository} />
      </div>
      <TextArea
        label="What should the agent do?"
        name="instruction"
        rows={9}
        required
        autoFocus
        hint="The first line is the title. Ctrl+Enter starts the task."
      />
      <RunFields />
      {extras.map(({ name, Component }) => (
        <Component key={name} repository={repository} />
      ))}
    </Form>
  );
}

export function NewTaskPage() {
  const [params] = useSearchParams();
  const query = useOperation('listRepositories', {}, { live: false });
  const canAdd = useCan()('instance.manage_repositories');
  return (
    <Page title="New task" description="An agent works on it in a sandbox, and the result arrives as a branch." narrow>
      <Card>
        <Loaded query={query}>
          {({ repositories }) => {
            const first = repositories.find(({ id }) => id === params.get('repository')) ?? repositories[0];
            if (first) return <NewTaskForm repositories={repositories} first={first} />;
            const action = canAdd && <LinkButton to="/repositories">Go to repositories</LinkButton>;
            return (
              <Empty icon={FolderGit2} title="A task needs a repository" action={action}>
                {canAdd ? 'Add one first.' : 'Ask an administrator to assign you one.'}
              </Empty>
            );
          }}
        </Loaded>
      </Card>
    </Page>
  );
}
