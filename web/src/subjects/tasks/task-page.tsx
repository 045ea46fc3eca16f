import { useParams } from 'react-router';
import { useOperation } from '../../api';
import { isTerminal, reasonDescriptions, type TaskDetail, type TaskState } from '../../contract';
import { useParts } from '../../subject';
import { Card, Loaded, Markdown, Notice, Page, Scrolling, Tabs, TaskBadge, Time, type Tone } from '../../ui';
import { Changes } from './changes/changes';
import { DeniedHosts } from './denied-hosts';
import { Instruction } from './instruction';
import { Log } from './log/log';
import { Proof, ProofVerdict } from './proof';
import { TaskActions } from './task-actions';
import { TaskFacts } from './task-facts';
import { originOf } from './task-parts';
import { Timeline } from './timeline';

const back = { to: '/tasks', label: 'Tasks' };
/** A running task's cost grows without an event. */
const COST_EVERY_MS = 3000;

const verdictTones: Partial<Record<TaskState, Tone>> = { failed: 'danger', completed: 'warning' };

function Verdict({ task }: { task: TaskDetail }) {
  const reason = task.terminalReason && reasonDescriptions[task.terminalReason];
  if (task.state === 'waiting' && task.resumesAt) {
    return <Notice>This task is waiting, and is tried again at {new Date(task.resumesAt).toLocaleString()}.</Notice>;
  }
  if (task.incomplete && reason) return <Notice tone="warning">The change is incomplete: {reason}.</Notice>;
  // The proof's verdict says more of failed checks.
  if ((!task.error && !reason) || task.outcome === 'checks_failed') return null;
  return <Notice tone={verdictTones[task.state]}>{task.error ?? `This task ended because ${reason}.`}</Notice>;
}

function Tab({ task, tab }: { task: TaskDetail; tab: string | undefined }) {
  if (tab === 'changes') return <Changes task={task} />;
  if (tab === 'proof') return <Proof task={task} />;
  return (
    <>
      <Instruction task={task} />
      {task.summary && (
        <Card title={task.outcome === 'needs_input' ? 'What the agent needs' : 'Summary'}>
          <Scrolling label="Summary text" className="task-summary">
            <Markdown>{task.summary}</Markdown>
          </Scrolling>
        </Card>
      )}
      <Log task={task} />
    </>
  );
}

function TaskView({ task, tab }: { task: TaskDetail; tab: string | undefined }) {
  const panels = useParts((subject) => subject.taskPanels);
  const path = `/tasks/${useParams().id}`;
  const tabs = [
    { to: path, label: 'Conversation' },
    { to: `${path}/changes`, label: 'Changes' },
    { to: `${path}/proof`, label: 'Proof' },
  ];
  const description = (
    <div className="row">
      <span role="status">
        <TaskBadge task={task} />
      </span>
      <span>
        {originOf(task)} · <Time at={task.createdAt} />
      </span>
    </div>
  );
  return (
    <Page title={task.title} back={back} description={description} actions={<TaskActions task={task} />}>
      <Verdict task={task} />
      {task.outcome && <ProofVerdict task={task} />}
      <DeniedHosts task={task} />
      <div className={tab === 'changes' ? 'stack' : 'task-columns'}>
        <div className="stack">
          <Tabs label="Task" tabs={tabs} />
          <Tab task={task} tab={tab} />
        </div>
        <div className="stack">
          <TaskFacts task={task} />
          {panels.map(({ name, Component }) => (
            <Component key={name} task={task} />
          ))}
          <Timeline events={task.events} />
        </div>
      </div>
    </Page>
  );
}

export function TaskPage() {
  const { id = '', tab } = useParams();
  const query = useOperation(
    'getTask',
    { id },
    { refetchInterval: (task) => task !== undefined && !isTerminal(task.state) && COST_EVERY_MS },
  );
  if (query.data) return <TaskView key={query.data.id} task={query.data} tab={tab} />;
  return (
    <Page title="Task" back={back}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}
