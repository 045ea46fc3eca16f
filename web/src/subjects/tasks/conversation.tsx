import { Circle, CircleCheck, CircleDot, MessagesSquare } from 'lucide-react';
import { Fragment } from 'react';
import { Link, useNavigate } from 'react-router';
import { api } from '../../api';
import type { Todo, WorkDetail } from '../../contract';
import { forBrowser, isTerminal } from '../../contract';
import {
  Badge,
  Card,
  Empty,
  Form,
  type FormValues,
  Markdown,
  Message,
  Scrolling,
  sentenceCase,
  TaskBadge,
  TextArea,
  Time,
} from '../../ui';
import { Revert } from './task-actions';
import { costOf } from './task-parts';

type WorkTask = WorkDetail['tasks'][number];

const roleNames: Record<WorkTask['role'], string> = {
  attempt: 'Attempt',
  retry: 'Retry',
  follow_up: 'Follow-up',
  review: 'Review',
  merge: 'Merge of the base',
  revert: 'Revert',
};

function Said({
  author,
  at,
  note,
  children,
}: {
  author: string | null;
  at: string;
  note?: string | false;
  children: string;
}) {
  return (
    <li className="stack tight said">
      <p className="hint">
        <strong>{author ?? 'Pullwright'}</strong> · <Time at={at} />
        {note && ` · ${note}`}
      </p>
      <Scrolling label={`Text from ${author ?? 'Pullwright'}`} className="task-instruction plain-text">
        {children}
      </Scrolling>
    </li>
  );
}

const marks = { completed: CircleCheck, in_progress: CircleDot, pending: Circle };

function Todos({ todos }: { todos: Todo[] }) {
  return (
    <ul className="todos" aria-label="The agent's to-do list">
      {[...new Map(todos.map((todo) => [todo.text, todo])).values()].map(({ text, status }) => {
        const Mark = marks[status];
        return (
          <li key={text} className={status === 'completed' ? 'muted' : undefined}>
            <Mark role="img" aria-label={sentenceCase(status)} />
            {text}
          </li>
        );
      })}
    </ul>
  );
}

function Attempt({ task, work }: { task: WorkTask; work: WorkDetail }) {
  const { id, role, agent, startedBy, summary, commit, error } = task;
  const facts = [
    agent,
    role !== 'attempt' && startedBy && `asked by ${startedBy}`,
    costOf(task) !== '–' && costOf(task),
  ];
  const canRevert = work.actions.some(({ name, taskId }) => name === 'revert' && taskId === id);
  return (
    <li className="stack tight">
      <div className="row spread">
        <div className="row">
          <Link className="title-link" to={`/tasks/${id}`}>
            {work.tasks.some((other) => other.id === task.replacesTaskId && other.outcome === 'needs_input')
              ? 'Continued'
              : roleNames[role]}
          </Link>
          {task.revertedByTaskId ? <Badge>Reverted</Badge> : <TaskBadge task={task} />}
          <span className="hint">{facts.filter(Boolean).join(' · ')}</span>
        </div>
        {commit && (
          <div className="row">
            <Link className="mono" to={`/tasks/${id}/changes`}>
              {commit.slice(0, 7)}
            </Link>
            {canRevert && <Revert task={task} />}
          </div>
        )}
      </div>
      {!isTerminal(task.state) && task.todos.length > 0 && <Todos todos={task.todos} />}
      {summary ? (
        <Scrolling label={`Summary of task ${id.slice(0, 8)}`} className="task-summary">
          <Markdown>{summary}</Markdown>
        </Scrolling>
      ) : (
        error &&
        task !== work.tasks.at(-1) && (
          <p className="muted">
            <Message>{forBrowser(error)}</Message>
          </p>
        )
      )}
    </li>
  );
}

function ReplyBox({ work }: { work: WorkDetail }) {
  const navigate = useNavigate();
  const listeners = work.actions.filter(({ name }) => name === 'reply');
  const followUp = work.actions.find(({ name }) => name === 'follow_up');
  if (listeners.length === 0 && !followUp) return null;
  const isAsked = work.reason === 'needs_input';
  const [label, hint] =
    listeners.length === 0
      ? ['Ask for a change', 'This starts a follow-up on the same branch.']
      : isAsked
        ? ['Your answer', 'The agent goes on from its files.']
        : ['Message to the agent', 'It gets this before anything is published.'];
  async function send(values: FormValues) {
    const text = values.text('text').trim();
    for (const { taskId: id } of listeners) await api.replyToTask({ id, text });
    if (followUp && listeners.length === 0) await api.followUpTask({ id: followUp.taskId, instruction: text });
    await navigate(`/work/${work.id}`, { replace: true });
  }
  return (
    <li>
      <Form submitLabel="Send" draft={`reply ${work.id}`} reset onSubmit={send}>
        <TextArea label={label} name="text" rows={2} required hint={hint} />
      </Form>
    </li>
  );
}

/** Every request, message and task, oldest first. */
export function Conversation({ work }: { work: WorkDetail }) {
  const isEmpty = work.tasks.length === 0;
  return (
    <Card flush>
      {isEmpty && <Empty icon={MessagesSquare} title="No agent has worked on this" />}
      <ol className="list" aria-label="Conversation">
        {work.tasks.map((task, at) => (
          <Fragment key={task.id}>
            {task.request && task.request !== work.tasks[at - 1]?.request && (
              <Said author={task.startedBy} at={task.createdAt}>
                {task.request}
              </Said>
            )}
            {work.messages
              .filter(({ taskId }) => taskId === task.id)
              .map(({ id, author, at, body, isHeard }) => (
                <Said key={id} author={author} at={at} note={!isHeard && 'not yet read by the agent'}>
                  {body}
                </Said>
              ))}
            <Attempt task={task} work={work} />
          </Fragment>
        ))}
        <ReplyBox work={work} />
      </ol>
    </Card>
  );
}
