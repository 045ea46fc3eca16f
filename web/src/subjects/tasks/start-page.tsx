import { FolderGit2 } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import { useLocation, useNavigate, useSearchParams } from 'react-router';
import { useCan, useOperation } from '../../api';
import type { Repository } from '../../contract';
import { Card, Empty, Form, type FormValues, LinkButton, Loaded, Page, Select, TextField } from '../../ui';
import { RunFields, readRunFields } from './run-fields';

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

interface Props<Fields> {
  noun: string;
  description: string;
  submitLabel: string;
  /** The field for what is asked. */
  main: ReactNode;
  more?(repository: string): ReactNode;
  read(values: FormValues): Fields;
  /** Gives the path of what it started. */
  start(request: Fields & { repository: string }): Promise<string>;
}

function StartForm<Fields>(props: Props<Fields> & { repositories: Repository[]; first: Repository }) {
  const { repositories, first, submitLabel, main, more, read, start } = props;
  const [repository, setRepository] = useState(first.id);
  const { pathname, search } = useLocation();
  const navigate = useNavigate();

  async function submit(values: FormValues) {
    const request = {
      repository,
      baseBranch: values.optional('baseBranch'),
      ...readRunFields(values),
      ...read(values),
    };
    await navigate(await start(request));
  }

  return (
    <Form draft={pathname + search} onSubmit={submit} submitLabel={submitLabel}>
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
      {main}
      <RunFields />
      {more?.(repository)}
    </Form>
  );
}

/** The page that starts a task, a plan or a goal. */
export function StartPage<Fields>(props: Props<Fields>) {
  const [params] = useSearchParams();
  const query = useOperation('listRepositories', {}, { live: false });
  const canAdd = useCan()('instance.manage_repositories');
  return (
    <Page title={`New ${props.noun}`} description={props.description} narrow>
      <Card>
        <Loaded query={query}>
          {({ repositories }) => {
            const first = repositories.find(({ id }) => id === params.get('repository')) ?? repositories[0];
            if (first) return <StartForm {...props} repositories={repositories} first={first} />;
            const action = canAdd && <LinkButton to="/repositories">Go to repositories</LinkButton>;
            return (
              <Empty icon={FolderGit2} title={`A ${props.noun} needs a repository`} action={action}>
                {canAdd ? 'Add one first.' : 'Ask an administrator to assign you one.'}
              </Empty>
            );
          }}
        </Loaded>
      </Card>
    </Page>
  );
}
