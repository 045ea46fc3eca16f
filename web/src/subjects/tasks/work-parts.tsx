import { Link } from 'react-router';
import type { WorkDetail, WorkItemKind, WorkItemState, WorkSummary } from '../../contract';
import { pullReference, workStateName } from '../../contract';
import type { Tone } from '../../ui';
import { Badge, Card, Facts } from '../../ui';
import { costOf, shortName } from './task-parts';

const stateTones: Record<WorkItemState, Tone> = {
  working: 'active',
  waiting: 'neutral',
  needs_person: 'warning',
  done: 'success',
  merged: 'success',
  closed: 'neutral',
};
const reasonTones: Record<string, Tone> = { failed: 'danger', reverted: 'neutral' };

export function WorkBadge({ work }: { work: Pick<WorkSummary, 'state' | 'reason'> }) {
  return (
    <Badge tone={reasonTones[work.reason ?? ''] ?? stateTones[work.state]}>
      {work.state === 'working' && <span className="pulse" />}
      {workStateName(work)}
    </Badge>
  );
}

export const kindNames: Record<WorkItemKind, string> = {
  issue: 'Issue',
  submission: 'Task',
  pull_request: 'Pull request',
  race: 'Race',
  goal: 'Goal',
  plan: 'Plan',
  import: 'Import',
  automation_run: 'Automation run',
  checks_trial: 'Trial of the checks',
  replay: 'Replay',
};

export function workOrigin({ repository, kind, key, pullRequests }: WorkSummary): string {
  const own = kind === 'pull_request' && pullRequests.find(({ number }) => String(number) === key);
  if (own) return `${shortName(repository)} ${pullReference(own)}`;
  if (kind === 'issue' || kind === 'pull_request')
    return `${shortName(repository)} ${/^\d+$/.test(key) ? '#' : ''}${key}`;
  return shortName(repository) + (kind === 'submission' ? '' : ` · ${kindNames[kind]}`);
}

export function PullLinks({ pulls }: { pulls: WorkSummary['pullRequests'] }) {
  return pulls.map(({ number, url, state }) => (
    <div key={number}>
      <a href={url} target="_blank" rel="noreferrer">
        {pullReference({ number, url })}
      </a>{' '}
      <span className="muted">{state}</span>
    </div>
  ));
}

export function WorkFacts({ work }: { work: WorkDetail }) {
  const { pullRequests, origin, results, taskCount } = work;
  const link = ({ id, title }: { id: string; title: string }) => <Link to={`/work/${id}`}>{title}</Link>;
  return (
    <Card title="This work">
      <Facts
        facts={{
          'Total cost': costOf(work) === '–' ? 'None recorded' : costOf(work),
          Tasks: taskCount,
          'Pull request': pullRequests.length > 0 && <PullLinks pulls={pullRequests} />,
          'Came from': origin && link(origin),
          'Led to':
            results.length > 0 &&
            results.map((result) => (
              <div key={result.id}>
                {link(result)} <WorkBadge work={result} />
              </div>
            )),
        }}
      />
    </Card>
  );
}
