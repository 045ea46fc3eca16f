import { Pause, Play } from 'lucide-react';
import { Link, useParams } from 'react-router';
import { api, useCan, useOperation } from '../../api';
import { forBrowser, type GoalDetail, isReached, isTerminal, pullReference } from '../../contract';
import {
  ActionButton,
  Card,
  DialogButton,
  Facts,
  Form,
  formatCost,
  formatMoney,
  Loaded,
  Markdown,
  Notice,
  Page,
  TaskBadge,
  TextField,
  Time,
} from '../../ui';
import { ProofVerdict } from '../tasks/proof';
import { History, Steering } from './history';
import { DeadlineField, GoalBadge, readDeadline } from './parts';
import './goals.css';

const back = { to: '/goals', label: 'Goals' };
/** A running task's cost grows without an event. */
const REFRESH_MS = 3000;

function ResumeForm({ goal: { id, maxCostUsd, usage } }: { goal: GoalDetail }) {
  return (
    <Form
      submitLabel="Resume"
      onSubmit={(values) =>
        api.resumeGoal({ id, maxCostUsd: values.number('maxCostUsd'), deadline: readDeadline(values) })
      }
    >
      <TextField
        label="Total budget (USD)"
        name="maxCostUsd"
        type="number"
        min={0.01}
        step="any"
        defaultValue={maxCostUsd ?? undefined}
        placeholder="The usual cap, afresh"
        hint={`Spent so far: ${formatCost(usage)}.`}
      />
      <DeadlineField hint="Leave it empty to keep the present one." />
    </Form>
  );
}

function Actions({ goal }: { goal: GoalDetail }) {
  const { id, status, task } = goal;
  const possible = useOperation('getWorkItem', { id: task.workItemId }, { refetchInterval: REFRESH_MS }).data?.actions;
  if (!useCan()('tasks.run') || isReached(status)) return null;
  if (isTerminal(task.state)) {
    if (!possible?.some(({ name, taskId }) => name === 'retry' && taskId === task.id)) return null;
    return (
      <DialogButton variant="primary" icon={Play} title="Resume this goal" content={<ResumeForm goal={goal} />}>
        Resume
      </DialogButton>
    );
  }
  return (
    <>
      <ActionButton
        action={() => api.cancelGoal({ id })}
        confirm={{
          title: 'Cancel this goal?',
          body: 'The agent is stopped. The branch and the pull request stay.',
          label: 'Cancel the goal',
        }}
      >
        Cancel goal
      </ActionButton>
      {status === 'paused' ? (
        <ActionButton variant="primary" icon={Play} action={() => api.resumeGoal({ id })}>
          Resume
        </ActionButton>
      ) : (
        <ActionButton icon={Pause} action={() => api.pauseGoal({ id })}>
          Pause
        </ActionButton>
      )}
    </>
  );
}

function GoalProgress({ goal: { status, error, task } }: { goal: GoalDetail }) {
  if (status === 'needs_review') return <ProofVerdict task={task} />;
  if (status === 'needs_input')
    return (
      <Notice tone="warning">{`The agent needs input; send it a message, then resume the goal. ${task.summary ?? ''}`}</Notice>
    );
  if (error)
    return (
      <Notice tone={status === 'failed' ? 'danger' : status === 'stopped' ? 'warning' : 'neutral'}>
        {forBrowser(error)}
      </Notice>
    );
  if (status === 'active' && task.state === 'waiting' && task.resumesAt) {
    return <Notice>The goal is waiting, and goes on by itself at {new Date(task.resumesAt).toLocaleString()}.</Notice>;
  }
  if (status !== 'done' || task.proof.status !== 'none') return null;
  return (
    <Notice>The agent reports the goal as reached. The repository has no checks, so nothing has tested that.</Notice>
  );
}

function Details({ goal }: { goal: GoalDetail }) {
  const { task, pullRequest, usage, deadline } = goal;
  const budget = goal.maxCostUsd ?? (task.replacesTaskId ? null : task.budgetUsd);
  return (
    <Card title="Details">
      <Facts
        facts={{
          Task: (
            <span className="row">
              <TaskBadge task={task} />
              <Link to={`/tasks/${task.id}`}>Log and changes</Link>
            </span>
          ),
          'Pull request': pullRequest && (
            <a href={pullRequest.url} target="_blank" rel="noreferrer">
              {pullReference(pullRequest)}
            </a>
          ),
          Branch: goal.branch && <span className="mono">{goal.branch}</span>,
          Agent: [task.agent, task.model].filter(Boolean).join(', '),
          Cost: formatCost(usage) + (budget === null ? '' : `; budget ${formatMoney(budget)}`),
          Deadline: deadline && new Date(deadline).toLocaleString(),
        }}
      />
    </Card>
  );
}

export function GoalPage() {
  const { id = '' } = useParams();
  const query = useOperation(
    'getGoal',
    { id },
    { refetchInterval: (goal) => goal !== undefined && !isTerminal(goal.task.state) && REFRESH_MS },
  );
  const goal = query.data;
  if (!goal) {
    return (
      <Page title="Goal" back={back}>
        <Loaded query={query}>{() => null}</Loaded>
      </Page>
    );
  }
  const description = (
    <div className="row">
      <span role="status">
        <GoalBadge status={goal.status} />
      </span>
      <span>
        {goal.repository} · <Time at={goal.createdAt} />
      </span>
    </div>
  );
  return (
    <Page title={goal.title} back={back} description={description} actions={<Actions goal={goal} />}>
      <GoalProgress goal={goal} />
      <div className="task-columns">
        <div className="stack">
          <Steering goal={goal} />
          <History goal={goal} />
        </div>
        <div className="stack">
          <Details goal={goal} />
          <Card title="Objective">
            <Markdown>{goal.objective}</Markdown>
          </Card>
        </div>
      </div>
    </Page>
  );
}
