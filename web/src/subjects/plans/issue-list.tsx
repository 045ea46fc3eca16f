import { ArrowDown, ArrowUp, ListTree, Pencil, Plus, Trash2, Undo2 } from 'lucide-react';
import { Link } from 'react-router';
import { api, useCan, useOperation } from '../../api';
import { forBrowser, isSettled, type PlanDetail, type PlanIssue, pullReference } from '../../contract';
import { ActionButton, Card, DialogButton, Empty, Markdown } from '../../ui';
import { RetryButton } from '../tasks/task-actions';
import { IssueBadge } from './badges';
import { IssueForm, saveDraft } from './issue-form';

interface Props {
  plan: PlanDetail;
  issue: PlanIssue;
}

function EditButtons({ plan, issue }: Props) {
  const { key, title } = issue;
  const place = plan.issues.indexOf(issue);
  const others = plan.issues.filter((other) => other !== issue);
  const moveTo = (index: number) => saveDraft(plan, [...others.slice(0, index), issue, ...others.slice(index)]);
  const remove = () =>
    saveDraft(
      plan,
      others.map((other) => ({ ...other, dependsOn: other.dependsOn.filter((need) => need !== key) })),
    );
  return (
    <>
      <ActionButton
        variant="quiet"
        icon={ArrowUp}
        aria-label={`Move up: ${title}`}
        disabled={place === 0}
        action={() => moveTo(place - 1)}
      />
      <ActionButton
        variant="quiet"
        icon={ArrowDown}
        aria-label={`Move down: ${title}`}
        disabled={place === others.length}
        action={() => moveTo(place + 1)}
      />
      <DialogButton
        variant="quiet"
        icon={Pencil}
        aria-label={`Edit: ${title}`}
        title="Edit issue"
        wide
        content={<IssueForm plan={plan} issue={issue} />}
      />
      <ActionButton
        variant="quiet"
        icon={Trash2}
        aria-label={`Remove: ${title}`}
        disabled={others.length === 0}
        action={remove}
        confirm={{
          title: 'Remove this issue?',
          body: `“${title}” leaves the draft. What waited for it waits for its dependencies instead.`,
          label: 'Remove',
        }}
      />
    </>
  );
}

function RetryIssue({ taskId }: { taskId: string }) {
  const task = useOperation('getTask', { id: taskId }).data;
  const work = useOperation('getWorkItem', { id: task?.workItemId ?? '' }, { enabled: task !== undefined }).data;
  const retry = work?.actions.find((action) => action.name === 'retry' && action.taskId === taskId);
  return task && retry ? <RetryButton task={task} startsOver={retry.startsOver} /> : null;
}

function RunButtons({ plan: { id }, issue: { key, title, state, taskId } }: Props) {
  if (state === 'working' || isSettled(state)) return null;
  return (
    <>
      {state === 'stuck' && taskId && <RetryIssue taskId={taskId} />}
      <ActionButton
        variant="quiet"
        aria-label={`Skip: ${title}`}
        action={() => api.skipPlanIssue({ id, key })}
        confirm={{
          title: 'Skip this issue?',
          body: `Issues that need “${title}” then start without it.`,
          label: 'Skip',
        }}
      >
        Skip
      </ActionButton>
    </>
  );
}

function IssueText({ issue }: { issue: PlanIssue }) {
  return (
    <div className="stack tight">
      <Markdown>{issue.body}</Markdown>
      <ul className="plan-criteria" aria-label="Acceptance criteria">
        {[...new Set(issue.acceptanceCriteria)].map((criterion) => (
          <li key={criterion}>{criterion}</li>
        ))}
      </ul>
    </div>
  );
}

function Issue({ plan, issue, mayChange }: Props & { mayChange: boolean }) {
  const needs = plan.issues.filter(({ key }) => issue.dependsOn.includes(key)).map(({ title }) => title);
  const { issue: onForge, pullRequest, taskId, state } = issue;
  return (
    <li className="stack tight">
      <div className="row spread">
        <div className="row">
          <h3>{issue.title}</h3>
          {state !== 'draft' && <IssueBadge state={state} />}
        </div>
        <div className="row">
          {mayChange && plan.status === 'review' && <EditButtons plan={plan} issue={issue} />}
          {mayChange && ['running', 'paused'].includes(plan.status) && <RunButtons plan={plan} issue={issue} />}
        </div>
      </div>
      {needs.length > 0 && <p className="hint">After: {needs.join(' · ')}</p>}
      {issue.problem && <p className="plain-text">{forBrowser(issue.problem)}</p>}
      {onForge && (
        <div className="row plan-links">
          <a href={onForge.url} target="_blank" rel="noreferrer">
            Issue #{onForge.number}
          </a>
          {pullRequest && (
            <a href={pullRequest.url} target="_blank" rel="noreferrer">
              Pull request {pullReference(pullRequest)}
            </a>
          )}
          {taskId && <Link to={`/tasks/${taskId}`}>Task</Link>}
        </div>
      )}
      {state === 'draft' ? (
        <IssueText issue={issue} />
      ) : (
        <details>
          <summary className="muted">What was approved</summary>
          <IssueText issue={issue} />
        </details>
      )}
    </li>
  );
}

export function IssueList({ plan }: { plan: PlanDetail }) {
  const mayChange = useCan()('tasks.run');
  const { status, issues, previousIssues } = plan;
  const actions = mayChange && status === 'review' && (
    <>
      {previousIssues.length > 0 && (
        <ActionButton
          variant="quiet"
          icon={Undo2}
          action={() => saveDraft(plan, previousIssues, plan.previousTitle ?? undefined)}
          confirm={{
            title: 'Go back?',
            body: "The draft becomes what it was before the planner's last change.",
            label: 'Go back',
          }}
        >
          Undo refinement
        </ActionButton>
      )}
      <DialogButton icon={Plus} title="Add issue" wide content={<IssueForm plan={plan} />}>
        Add issue
      </DialogButton>
    </>
  );
  return (
    <Card title="Issues" actions={actions} flush>
      {issues.length === 0 ? (
        <Empty icon={ListTree} title={status === 'drafting' ? 'The planner is reading the repository' : 'No issues'}>
          {status === 'drafting' && 'The draft appears here. You can leave this page.'}
          {status === 'review' && 'Ask the planner again, or add them yourself.'}
        </Empty>
      ) : (
        <ol className="list">
          {issues.map((issue) => (
            <Issue key={issue.key} plan={plan} issue={issue} mayChange={mayChange} />
          ))}
        </ol>
      )}
    </Card>
  );
}
