import { CircleStop, GitPullRequest, MessageSquarePlus, RotateCcw, Undo2 } from 'lucide-react';
import { useNavigate } from 'react-router';
import { api, useCan } from '../../api';
import { pullReference, type TaskSummary, type WorkDetail, type WorkItemAction } from '../../contract';
import { ActionButton, DialogButton, Form, type FormValues, LinkButton, TextArea, TextField } from '../../ui';
import { RunFields, readRunFields } from './run-fields';
import { kindNames } from './work-parts';

type Props = { task: TaskSummary };

export function useOpenTask() {
  const navigate = useNavigate();
  return ({ workItemId }: { workItemId: string }) => navigate(`/work/${workItemId}`);
}

export function RetryButton({ task, startsOver }: Props & { startsOver?: boolean }) {
  const open = useOpenTask();
  const canAllowSecret = useCan()('tasks.allow_secret') && task.terminalReason === 'secret_detected';
  function retry(values: FormValues) {
    const numbers = values.list('allowFindings').map(Number);
    return api
      .retryTask({ id: task.id, ...readRunFields(values), allowFindings: numbers.length > 0 ? numbers : undefined })
      .then(open);
  }
  const form = (
    <Form submitLabel="Start retry" onSubmit={retry}>
      <p className="muted">
        {startsOver
          ? 'Its pull request was closed, so a new task starts over on a new branch, and opens another.'
          : "A new task continues from this one's saved work, if it left any."}
      </p>
      <RunFields before={task} />
      {canAllowSecret && (
        <TextField
          label="Publish despite these findings"
          name="allowFindings"
          placeholder="1, 3"
          hint="Their numbers in the task's error. Only those that you have checked are not secrets."
        />
      )}
    </Form>
  );
  return (
    <DialogButton icon={RotateCcw} title="Retry this task" wide content={form}>
      {startsOver ? 'Start over' : 'Retry'}
    </DialogButton>
  );
}

function FollowUp({ task }: Props) {
  const open = useOpenTask();
  const send = (values: FormValues) =>
    api
      .followUpTask({ id: task.id, instruction: values.text('instruction').trim(), ...readRunFields(values) })
      .then(open);
  const form = (
    <Form submitLabel="Start follow-up" draft={`follow-up ${task.id}`} onSubmit={send}>
      <TextArea
        label="What should change?"
        name="instruction"
        rows={6}
        required
        hint="The agent continues on the same branch."
      />
      <RunFields before={task} />
    </Form>
  );
  return (
    <DialogButton icon={MessageSquarePlus} title="Follow up" wide content={form}>
      Follow up
    </DialogButton>
  );
}

export function Revert({ task: { id, branch } }: Props) {
  const open = useOpenTask();
  return (
    <ActionButton
      variant="quiet"
      icon={Undo2}
      action={() => api.revertTask({ id }).then(open)}
      confirm={{
        title: 'Revert this change?',
        body: `A new commit on ${branch} undoes all that this task's changes show. No history is rewritten.`,
        label: 'Revert change',
      }}
    >
      Revert
    </ActionButton>
  );
}

function Stop({ ids }: { ids: string[] }) {
  return (
    <ActionButton
      icon={CircleStop}
      action={() => Promise.all(ids.map((id) => api.stopTask({ id })))}
      confirm={{
        title: ids.length > 1 ? `Stop these ${ids.length} tasks?` : 'Stop this task?',
        body: 'Its files are saved, and nothing more is published.',
        label: 'Stop task',
      }}
    >
      Stop
    </ActionButton>
  );
}

/** Only what the service says is possible. */
export function TaskActions({ work, task }: { work: WorkDetail; task: TaskSummary | undefined }) {
  const named = (wanted: WorkItemAction['name']) => work.actions.filter(({ name }) => name === wanted);
  const stoppable = named('stop').map(({ taskId }) => taskId);
  const retry = named('retry').find(({ taskId }) => taskId === task?.id);
  const followed = work.tasks.find(({ id }) => id === named('follow_up')[0]?.taskId);
  const pull = work.pullRequests.at(-1);
  return (
    <>
      {stoppable.length > 0 && <Stop ids={stoppable} />}
      {retry && task && <RetryButton task={task} startsOver={retry.startsOver} />}
      {followed && <FollowUp task={followed} />}
      {work.path && (
        <LinkButton to={work.path}>
          Open the {work.kind === 'checks_trial' ? 'repository' : kindNames[work.kind].toLowerCase()}
        </LinkButton>
      )}
      {pull && (
        <LinkButton variant="primary" icon={GitPullRequest} to={pull.url} target="_blank" rel="noreferrer">
          Pull request {pullReference(pull)}
        </LinkButton>
      )}
    </>
  );
}
