import { Link, useParams } from 'react-router';
import { api, useCan, useOperation } from '../../api';
import { type AutomationRunDetail, forBrowser, isOpenRun, isTerminal } from '../../contract';
import { ActionButton, Card, formatCost, LinkButton, Loaded, Markdown, Notice, Page, TaskBadge, Time } from '../../ui';
import { ALL, REFRESH, RunBadge, triggerLabels } from './parts';

function Step({ phase, task, text, actions }: AutomationRunDetail['steps'][number]) {
  const silence = isTerminal(task.state) ? 'It ended without an answer.' : 'No answer yet.';
  return (
    <Card
      title={`${phase === 'report' ? 'Report on' : 'Actions in'} ${task.repository}`}
      actions={
        <>
          <TaskBadge task={task} />
          <LinkButton to={`/tasks/${task.id}`}>Show the task</LinkButton>
        </>
      }
    >
      {text ? <Markdown>{text}</Markdown> : <p className="muted">{forBrowser(task.error ?? silence)}</p>}
      {actions.length > 0 && <h3>Recorded by the service</h3>}
      {actions.length > 0 && <Link to={`/work/${task.workItemId}`}>The work that this run started</Link>}
      {actions.map((action) => (
        <p key={action} className="hint">
          {action}
        </p>
      ))}
    </Card>
  );
}

function Approval({ id }: { id: number }) {
  const choices = (
    <div className="row">
      <ActionButton variant="primary" action={() => api.approveAutomationRun({ id })}>
        Approve
      </ActionButton>
      <ActionButton action={() => api.rejectAutomationRun({ id })}>Reject</ActionButton>
    </div>
  );
  return (
    <Notice tone="warning" actions={choices}>
      If you approve, the agent acts on this report.
    </Notice>
  );
}

export function RunPage() {
  const { id = '' } = useParams();
  const query = useOperation('getAutomationRun', { id }, REFRESH);
  const mayRun = useCan()('tasks.run');
  const run = query.data;
  const facts = run && (
    <div className="row">
      <RunBadge state={run.state} />
      <span>
        {triggerLabels[run.trigger]} · <Time at={run.createdAt} /> · Cost: {formatCost(run.usage)}
      </span>
    </div>
  );
  const cancel = mayRun && run && isOpenRun(run.state) && run.state !== 'awaiting_approval' && (
    <ActionButton action={() => api.cancelAutomationRun({ id })}>Cancel</ActionButton>
  );
  const back = run ? { to: `/automations/${run.definitionId}`, label: run.name } : ALL;
  return (
    <Page title={`Run ${id}`} back={back} description={facts} actions={cancel}>
      <Loaded query={query}>
        {({ id, state, reason, steps }) => (
          <>
            {reason && <Notice tone={state === 'failed' ? 'danger' : 'neutral'}>{reason}</Notice>}
            {mayRun && state === 'awaiting_approval' && <Approval id={id} />}
            {steps.map((step) => (
              <Step key={step.task.id} {...step} />
            ))}
          </>
        )}
      </Loaded>
    </Page>
  );
}
