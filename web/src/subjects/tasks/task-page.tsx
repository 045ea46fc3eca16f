import type { ComponentProps } from 'react';
import { useParams } from 'react-router';
import { useOperation } from '../../api';
import type { TaskDetail, TaskState, WorkDetail } from '../../contract';
import { forBrowser, isTerminal, reasonDescriptions, waitSentence } from '../../contract';
import { useParts } from '../../subject';
import type { Tone } from '../../ui';
import { LinkButton, Loaded, Notice, Page, Tabs, Time } from '../../ui';
import { Changes } from './changes/changes';
import { Conversation } from './conversation';
import { DeniedHosts } from './denied-hosts';
import { Log } from './log/log';
import { Proof, ProofVerdict } from './proof';
import { TaskActions } from './task-actions';
import { TaskFacts } from './task-facts';
import { Timeline } from './timeline';
import { WorkBadge, WorkFacts, workOrigin } from './work-parts';

const back = { to: '/tasks', label: 'Tasks' };
/** A running task's cost grows without an event. */
const COST_EVERY_MS = 3000;

const verdictTones: Partial<Record<TaskState, Tone>> = { failed: 'danger', completed: 'warning' };

function Verdict({ task }: { task: TaskDetail }) {
  const reason = task.terminalReason && reasonDescriptions[task.terminalReason];
  if (!isTerminal(task.state) && task.waitReason) {
    const again = task.resumesAt ? ` It is tried again at ${new Date(task.resumesAt).toLocaleString()}.` : '';
    return <Notice>{waitSentence(task.waitReason) + again}</Notice>;
  }
  if (task.incomplete && reason) return <Notice tone="warning">The change is incomplete: {reason}.</Notice>;
  // The proof's verdict says more of failed checks, and the conversation has the question.
  if ((!task.error && !reason) || task.outcome === 'checks_failed' || task.outcome === 'needs_input') return null;
  return (
    <Notice tone={verdictTones[task.state]}>{forBrowser(task.error ?? `This task ended because ${reason}.`)}</Notice>
  );
}

interface Props {
  work: WorkDetail;
  /** The one that the address names, or else the newest. */
  task: TaskDetail | undefined;
  /** The address, without its tab. */
  path: string;
}

function Tab({ work, task, path, tab }: Props & { tab: string | undefined }) {
  const isWhole = path.startsWith('/work/');
  const published = work.tasks.findLast(({ commit }) => commit);
  const subject = (isWhole && published) || task;
  if (!subject || !task) return <Conversation work={work} />;
  if (tab === 'proof') return <Proof task={subject} />;
  if (tab === 'changes') {
    const isPart = !isWhole && work.tasks.filter(({ commit }) => commit).length > 1;
    return (
      <>
        {isPart && (
          <Notice actions={<LinkButton to={`/work/${work.id}/changes`}>Show the whole change</LinkButton>}>
            This is what one task changed.
          </Notice>
        )}
        <Changes task={subject} whole={isWhole} />
      </>
    );
  }
  return (
    <>
      <Conversation work={work} />
      <Log key={task.id} task={task} />
    </>
  );
}

function WorkView(props: Props) {
  const { work, task, path } = props;
  const { tab } = useParams();
  const panels = useParts((subject) => subject.taskPanels);
  const tabs = [
    { to: path, label: 'Conversation' },
    { to: `${path}/changes`, label: 'Changes' },
    { to: `${path}/proof`, label: 'Proof' },
  ];
  const isOlder = task && task.id !== work.tasks.at(-1)?.id;
  // A merged or undone change is not described by the verdict of its last task.
  const showsVerdict = task && (isOlder || (work.state !== 'merged' && work.reason !== 'reverted'));
  const description = (
    <div className="row">
      <span role="status">
        <WorkBadge work={work} />
      </span>
      <span>
        {workOrigin(work)} · {work.startedBy && `asked by ${work.startedBy} · `}
        <Time at={work.createdAt} />
      </span>
    </div>
  );
  return (
    <Page title={work.title} back={back} description={description} actions={<TaskActions work={work} task={task} />}>
      {isOlder && (
        <Notice actions={<LinkButton to={`/work/${work.id}`}>Show the latest</LinkButton>}>
          The verdict, the log and the details are those of an earlier task.
        </Notice>
      )}
      {showsVerdict && <Verdict task={task} />}
      {showsVerdict && task.outcome && <ProofVerdict task={task} />}
      {task && <DeniedHosts work={work} task={task} />}
      <div className={tab === 'changes' ? 'stack' : 'task-columns'}>
        <div className="stack">
          <Tabs label="Task" tabs={tabs} />
          <Tab {...props} tab={tab} />
        </div>
        <div className="stack">
          <WorkFacts work={work} />
          {task && <TaskFacts task={task} />}
          {task && panels.map(({ name, Component }) => <Component key={name} task={task} />)}
          {task && <Timeline events={task.events} />}
        </div>
      </div>
    </Page>
  );
}

const useTask = (id: string | undefined) =>
  useOperation(
    'getTask',
    { id: id ?? '' },
    {
      enabled: id !== undefined,
      refetchInterval: (task) => task !== undefined && !isTerminal(task.state) && COST_EVERY_MS,
    },
  );

const useWork = (id: string | undefined) =>
  useOperation(
    'getWorkItem',
    { id: id ?? '' },
    {
      enabled: id !== undefined,
      refetchInterval: (work) => work?.state === 'working' && COST_EVERY_MS,
    },
  );

function Loading({ query }: { query: ComponentProps<typeof Loaded>['query'] }) {
  return (
    <Page title="Task" back={back}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}

export function WorkPage() {
  const { id = '' } = useParams();
  const work = useWork(id);
  const task = useTask(work.data?.tasks.at(-1)?.id);
  return work.data ? (
    <WorkView key={id} work={work.data} task={task.data} path={`/work/${id}`} />
  ) : (
    <Loading query={work} />
  );
}

/** The same page, opened at one task. */
export function TaskPage() {
  const { id = '' } = useParams();
  const task = useTask(id);
  const work = useWork(task.data?.workItemId);
  if (!task.data || !work.data) return <Loading query={task.data ? work : task} />;
  return <WorkView key={id} work={work.data} task={task.data} path={`/tasks/${id}`} />;
}
