import { Check, Pause, Pencil, Play } from 'lucide-react';
import { Link, useParams } from 'react-router';
import { api, useCan, useOperation } from '../../api';
import type { PlanDetail } from '../../contract';
import { forBrowser } from '../../contract';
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
  plural,
  TextArea,
  TextField,
  Time,
} from '../../ui';
import { PlanBadge } from './badges';
import { IssueList } from './issue-list';
import './plans.css';

const back = { to: '/plans', label: 'Plans' };
/** Merges on the forge and a running task's cost come without an event. */
const REFRESH_MS = 2000;

const isOver = ({ status }: PlanDetail) => status === 'done' || status === 'cancelled';

function Actions({ plan }: { plan: PlanDetail }) {
  const { id, revision, status, issues, repository, title } = plan;
  if (!useCan()('tasks.run') || isOver(plan)) return null;
  const rename = (
    <Form
      submitLabel="Save"
      revision={revision}
      onSubmit={(values, seen) => api.updatePlan({ id, revision: seen, title: values.text('title') })}
    >
      <TextField label="Title" name="title" defaultValue={title} required />
    </Form>
  );
  const approval = (
    <Form
      submitLabel="Create issues and start"
      revision={revision}
      onSubmit={(_, seen) => api.approvePlan({ id, revision: seen })}
    >
      <p>
        This creates {plural(issues.length, 'issue')} in {repository}, and starts those that need no other. The draft
        cannot be edited afterwards.
      </p>
    </Form>
  );
  return (
    <>
      <ActionButton
        action={() => api.cancelPlan({ id })}
        confirm={{
          title: 'Cancel this plan?',
          body: 'Its tasks are stopped. Issues and pull requests stay on the forge.',
          label: 'Cancel the plan',
        }}
      >
        Cancel plan
      </ActionButton>
      {status === 'review' && (
        <DialogButton icon={Pencil} title="Rename the plan" content={rename}>
          Rename
        </DialogButton>
      )}
      {status === 'review' && issues.length > 0 && (
        <DialogButton variant="primary" icon={Check} title="Approve this plan?" content={approval}>
          Approve
        </DialogButton>
      )}
      {status === 'running' && (
        <ActionButton icon={Pause} action={() => api.pausePlan({ id })}>
          Pause
        </ActionButton>
      )}
      {status === 'paused' && (
        <ActionButton variant="primary" icon={Play} action={() => api.resumePlan({ id })}>
          Resume
        </ActionButton>
      )}
    </>
  );
}

function Overview({ plan }: { plan: PlanDetail }) {
  const { approvedAt, progress, usage, estimatedCostUsd, maxCostUsd } = plan;
  const estimate =
    estimatedCostUsd === null
      ? 'No earlier tasks to go by'
      : `About ${formatMoney(estimatedCostUsd)}, going by earlier tasks`;
  return (
    <Card title={approvedAt ? 'Progress and cost' : 'Cost'}>
      {approvedAt && (
        <label className="stack tight">
          {progress.settled} of {plural(progress.total, 'issue')} merged or skipped
          <progress className="plan-progress" value={progress.settled} max={progress.total} />
        </label>
      )}
      <Facts
        facts={{
          Planning: <Link to={`/tasks/${plan.taskId}`}>{formatCost(usage.planning)}</Link>,
          Issues: approvedAt ? formatCost(usage.implementation) : progress.total > 0 && estimate,
          Cap: maxCostUsd !== null && `${formatMoney(maxCostUsd)} for each task`,
          Agent: [plan.agent, plan.model].filter(Boolean).join(', '),
          Base: plan.baseBranch,
        }}
      />
    </Card>
  );
}

function Chat({ plan: { id, status, description, messages, createdBy, taskId } }: { plan: PlanDetail }) {
  const mayChange = useCan()('tasks.run');
  const all = [{ at: '', role: 'user', author: createdBy, text: description }, ...messages];
  return (
    <Card title="Conversation">
      {all.map(({ at, role, author, text }) => (
        <div key={at + role} className="plan-message" data-role={role}>
          <p className="hint">{role === 'planner' ? 'Planner' : (author ?? 'Owner')}</p>
          <Markdown>{text}</Markdown>
        </div>
      ))}
      {status === 'drafting' && (
        <Notice
          tone="active"
          actions={mayChange && <ActionButton action={() => api.stopTask({ id: taskId })}>Stop</ActionButton>}
        >
          The planner is <Link to={`/tasks/${taskId}`}>working</Link>.
        </Notice>
      )}
      {mayChange && status === 'review' && (
        <Form
          submitLabel="Send"
          draft={`plan ${id}`}
          reset
          onSubmit={(values) => api.refinePlan({ id, message: values.text('message') })}
        >
          <TextArea label="Ask for a change" name="message" rows={3} required />
        </Form>
      )}
    </Card>
  );
}

export function PlanPage() {
  const { id = '' } = useParams();
  const query = useOperation(
    'getPlan',
    { id },
    { refetchInterval: (plan) => plan !== undefined && !isOver(plan) && REFRESH_MS },
  );
  const plan = query.data;
  if (!plan) {
    return (
      <Page title="Plan" back={back}>
        <Loaded query={query}>{() => null}</Loaded>
      </Page>
    );
  }
  const description = (
    <div className="row">
      <span role="status">
        <PlanBadge plan={plan} />
      </span>
      <span>
        {plan.repository} · <Time at={plan.createdAt} />
      </span>
    </div>
  );
  return (
    <Page title={plan.title} back={back} description={description} actions={<Actions plan={plan} />}>
      {plan.error && <Notice tone="danger">{forBrowser(plan.error)}</Notice>}
      <div className="task-columns">
        <IssueList plan={plan} />
        <div className="stack">
          <Overview plan={plan} />
          <Chat plan={plan} />
        </div>
      </div>
    </Page>
  );
}
