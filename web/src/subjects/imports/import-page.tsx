import { useParams } from 'react-router';
import { api, useCan, useOperation } from '../../api';
import type { ImportItem, TaskImport } from '../../contract';
import {
  Badge,
  Card,
  Checkbox,
  Form,
  formatCost,
  LinkButton,
  Loaded,
  Markdown,
  Notice,
  Page,
  plural,
  TextField,
} from '../../ui';
import { LayoutChoices } from './layout-choices';

const POLL_MS = 1000;

const isOpen = ({ state }: ImportItem) => state === 'new' || state === 'failed';

function Item({ item, position }: { item: ImportItem; position: number }) {
  const { title, body, state, issue, error } = item;
  return (
    <li className="stack">
      <div className="row spread">
        {isOpen(item) ? (
          <Checkbox label={title} name="items" value={position} defaultChecked={!item.finished} />
        ) : (
          <span>{title}</span>
        )}
        {issue && (
          <a href={issue.url} target="_blank" rel="noreferrer">
            Issue #{issue.number}
          </a>
        )}
        {item.finished && state === 'new' && <Badge>Finished in the list</Badge>}
        {state === 'creating' && <Badge tone="active">Creating</Badge>}
        {state === 'failed' && <Badge tone="danger">Failed</Badge>}
      </div>
      {error && <p className="hint">{error}</p>}
      {body && (
        <div className="muted">
          <Markdown>{body}</Markdown>
        </div>
      )}
    </li>
  );
}

function Status({ taskImport: { status, items, notes, taskId, usage, error } }: { taskImport: TaskImport }) {
  const task = taskId && <LinkButton to={`/tasks/${taskId}`}>Show the task</LinkButton>;
  const created = items.filter(({ issue }) => issue).length;
  const progress = `${created} of ${plural(items.length, 'issue')} created.`;
  const cost = usage ? ` Drafting them cost ${formatCost(usage)}.` : '';
  const [tone, text] = (
    {
      drafting: ['active', 'An agent is reading the repository and drafting the issues.'],
      preview: [
        'neutral',
        `${created > 0 ? progress : 'Nothing is created yet.'}${cost} ${items.length === 0 ? notes.join(' ') : ''}`,
      ],
      creating: ['active', `${progress} This goes on if you leave the page.`],
      done: ['success', progress],
      failed: ['danger', error],
    } as const
  )[status];
  return (
    <Notice tone={tone} actions={task}>
      {text}
    </Notice>
  );
}

function Preview({ taskImport }: { taskImport: TaskImport }) {
  const { id, items, notes, repository } = taskImport;
  const mayApprove = useCan()('tasks.run') && items.some(isOpen);
  const list = (
    <Card title={`${plural(items.length, 'issue')} for ${repository}`} description={notes.join(' ')} flush>
      <ul className="list">
        {items.map((item, at) => (
          <Item key={`${item.title}\n${item.body}`} item={item} position={at + 1} />
        ))}
      </ul>
    </Card>
  );
  if (!mayApprove) return list;
  return (
    <Form
      key={id}
      draft={`import ${id}`}
      submitLabel="Create the ticked issues"
      onSubmit={(values) =>
        api.approveImport({ id, items: values.all('items').map(Number), labels: values.list('labels') })
      }
    >
      {list}
      <TextField label="Labels" name="labels" hint="Separated by commas. A trigger label starts the work at once." />
    </Form>
  );
}

export function ImportPage() {
  const { id = '' } = useParams();
  const query = useOperation('getImport', { id });
  const isBusy = query.data?.status === 'drafting' || query.data?.status === 'creating';
  useOperation('getImport', { id }, { enabled: isBusy, refetchInterval: POLL_MS });
  return (
    <Page title="Import preview" back={{ to: '/import', label: 'Import tasks' }} narrow>
      <Loaded query={query}>
        {(taskImport) => (
          <>
            <Status taskImport={taskImport} />
            <LayoutChoices taskImport={taskImport} />
            {taskImport.items.length > 0 && <Preview taskImport={taskImport} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
