import { CircleStop, GitPullRequest, MessageSquarePlus, RotateCcw, Undo2 } from 'lucide-react';
import { useNavigate } from 'react-router';
import { api, useCan } from '../../api';
import { isTerminal, type TaskDetail } from '../../contract';
import { ActionButton, DialogButton, Form, LinkButton, TextArea, TextField } from '../../ui';
import { CapField, RunFields, readRunFields } from './run-fields';

type Props = { task: TaskDetail };

export function useOpenTask() {
  const navigate = useNavigate();
  return ({ id }: { id: string }) => navigate(`/tasks/${id}`);
}

function RetryForm({ task }: Props) {
  const open = useOpenTask();
  const canAllowSecret = useCan()('tasks.allow_secret') && task.terminalReason === 'secret_detected';
  return (
    <Form
      submitLabel="Start retry"
      onSubmit={(values) => {
        const numbers = values.list('allowFindings').map(Number);
        const allowFindings = numbers.length > 0 ? numbers : undefined;
        return api.retryTask({ id: task.id, maxCostUsd: values.number('maxCostUsd'), allowFindings }).then(open);
      }}
    >
      <p className="muted">A new task continues from this one's saved work.</p>
      <CapField />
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
}

function FollowUpForm({ task }: Props) {
  const open = useOpenTask();
  return (
    <Form
      submitLabel="Start follow-up"
      onSubmit={(values) =>
        api
          .followUpTask({ id: task.id, instruction: values.text('instruction').trim(), ...readRunFields(values) })
          .then(open)
      }
    >
      <TextArea
        label="What should change?"
        name="instruction"
        rows={6}
        required
        hint={`The agent continues on ${task.branch}.`}
      />
      <RunFields defaultLabel="As before" />
    </Form>
  );
}

function Controls({ task }: Props) {
  const open = useOpenTask();
  if (!isTerminal(task.state)) {
    return (
      <ActionButton
        icon={CircleStop}
        action={() => api.stopTask({ id: task.id })}
        confirm={{
          title: 'Stop this task?',
          body: 'Its files are saved, and a retry continues from them.',
          label: 'Stop task',
        }}
      >
        Stop
      </ActionButton>
    );
  }
  return (
    <>
      {!task.replacedByTaskId && (
        <DialogButton icon={RotateCcw} title="Retry this task" content={<RetryForm task={task} />}>
          Retry
        </DialogButton>
      )}
      {(task.commit || task.pullRequest) && (
        <DialogButton icon={MessageSquarePlus} title="Follow up" wide content={<FollowUpForm task={task} />}>
          Follow up
        </DialogButton>
      )}
      {task.commit && (
        <ActionButton
          icon={Undo2}
          action={() => api.revertTask({ id: task.id }).then(open)}
          confirm={{
            title: 'Revert this change?',
            body: `A new commit on ${task.branch} undoes ${task.commit.slice(0, 7)}. No history is rewritten.`,
            label: 'Revert change',
          }}
        >
          Revert
        </ActionButton>
      )}
    </>
  );
}

export function TaskActions({ task }: Props) {
  return (
    <>
      {useCan()('tasks.run') && <Controls task={task} />}
      {task.pullRequest && (
        <LinkButton variant="primary" icon={GitPullRequest} to={task.pullRequest.url} target="_blank" rel="noreferrer">
          Pull request #{task.pullRequest.number}
        </LinkButton>
      )}
    </>
  );
}
