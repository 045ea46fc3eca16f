import type { Plan, PlanIssueState, PlanStatus } from '../../contract';
import { Badge, type Tone } from '../../ui';

const statuses: Record<PlanStatus, [Tone, string]> = {
  drafting: ['active', 'Drafting'],
  review: ['warning', 'Needs review'],
  running: ['active', 'Running'],
  paused: ['neutral', 'Paused'],
  done: ['success', 'Done'],
  cancelled: ['neutral', 'Cancelled'],
};

export function PlanBadge({ plan: { status, error, progress } }: { plan: Plan }) {
  if (status === 'review' && error && progress.total === 0) return <Badge tone="danger">Drafting failed</Badge>;
  if (status === 'running' && progress.stuck > 0) return <Badge tone="warning">Held up</Badge>;
  return <Badge tone={statuses[status][0]}>{statuses[status][1]}</Badge>;
}

const states: Record<PlanIssueState, [Tone, string]> = {
  draft: ['neutral', 'Draft'],
  waiting: ['neutral', 'Waiting'],
  working: ['active', 'Working'],
  review: ['warning', 'Awaiting merge'],
  stuck: ['danger', 'Stuck'],
  merged: ['success', 'Merged'],
  skipped: ['neutral', 'Skipped'],
};

export function IssueBadge({ state }: { state: PlanIssueState }) {
  return <Badge tone={states[state][0]}>{states[state][1]}</Badge>;
}
