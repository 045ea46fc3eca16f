import { FileSearch, FolderGit2 } from 'lucide-react';
import { Link, useSearchParams } from 'react-router';
import { useOperation } from '../../api';
import type { RepositoryIndex } from '../../contract';
import { Card, Empty, Form, LinkButton, Loaded, Page, Select, TextField } from '../../ui';
import { shortName } from '../tasks/task-parts';
import { IndexTable } from './index-table';

const POLL_MS = 2000;
const SHOWN_FILES = 20;

function Results({ index, query }: { index: RepositoryIndex; query: string }) {
  const input = { repository: index.repositoryId, query, limit: SHOWN_FILES };
  const results = useOperation('searchRepository', input, { live: false });
  const linkTo = (path: string, line = 1) =>
    `/search/file?${new URLSearchParams({ repository: index.repositoryId, query, path, line: String(line) })}`;
  return (
    <Card title={`Best matches in ${shortName(index.repository)}`} flush>
      <Loaded query={results}>
        {({ files }) =>
          files.length === 0 ? (
            <Empty icon={FileSearch} title="No file matches">
              {index.commit ? 'Try other words, or a name from the code.' : 'The repository is not fully indexed yet.'}
            </Empty>
          ) : (
            <ul className="list">
              {files.map(({ path, lines }) => (
                <li key={path}>
                  <Link className="title-link" to={linkTo(path, lines[0]?.number)}>
                    {path}
                  </Link>
                  {lines.map(({ number, text }) => (
                    <p key={number} className="mono muted clamp">
                      <Link to={linkTo(path, number)} aria-label={`${path}, line ${number}`}>
                        {number}
                      </Link>{' '}
                      {text}
                    </p>
                  ))}
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}

function Search({ indexes }: { indexes: RepositoryIndex[] }) {
  const [params, setParams] = useSearchParams();
  const query = params.get('query')?.trim() ?? '';
  const chosen = indexes.find(({ repositoryId }) => repositoryId === params.get('repository'));
  return (
    <>
      <Card>
        <Form
          key={params.toString()}
          submitLabel="Search"
          onSubmit={async (values) => setParams({ repository: values.text('repository'), query: values.text('query') })}
        >
          <Select
            label="Repository"
            name="repository"
            defaultValue={chosen?.repositoryId}
            options={indexes.map(({ repository, repositoryId }) => ({ value: repositoryId, label: repository }))}
          />
          <TextField label="Words, names or a whole request" name="query" defaultValue={query} required />
        </Form>
      </Card>
      {chosen && query && <Results key={chosen.indexedAt} index={chosen} query={query} />}
      <Card title="Indexes" description="Each follows its repository's default branch by itself." flush>
        <IndexTable indexes={indexes} />
      </Card>
    </>
  );
}

export function SearchPage() {
  const query = useOperation('listIndexes', {}, { refetchInterval: POLL_MS });
  return (
    <Page title="Code search" description="The files that a task or a plan would start from.">
      <Loaded query={query}>
        {({ indexes }) =>
          indexes.length > 0 ? (
            <Search indexes={indexes} />
          ) : (
            <Card flush>
              <Empty
                icon={FolderGit2}
                title="No repository to search"
                action={<LinkButton to="/repositories">Repositories</LinkButton>}
              >
                A repository is indexed as soon as it is added.
              </Empty>
            </Card>
          )
        }
      </Loaded>
    </Page>
  );
}
