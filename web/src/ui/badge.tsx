import type { ReactNode } from 'react';
import { type Outcome, outcomeOf } from '../model';
import { sentenceCase } from './format';

export type Tone = 'neutral' | 'active' | 'success' | 'warning' | 'danger';

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge tone-${tone}`}>{children}</span>;
}

const outcomes: Record<Exclude<Outcome, 'active'>, [Tone, string]> = {
  done: ['success', 'Done'],
  answered: ['success', 'Answered'],
  incomplete: ['warning', 'Incomplete'],
  checks_failed: ['warning', 'Checks failed'],
  no_changes: ['neutral', 'No changes'],
  failed: ['danger', 'Failed'],
  cancelled: ['neutral', 'Cancelled'],
};

export function TaskBadge({ task }: { task: Parameters<typeof outcomeOf>[0] }) {
  const outcome = outcomeOf(task);
  if (outcome !== 'active') return <Badge tone={outcomes[outcome][0]}>{outcomes[outcome][1]}</Badge>;
  const isWorking = task.state !== 'queued' && task.state !== 'waiting';
  return (
    <Badge tone={isWorking ? 'active' : 'neutral'}>
      {isWorking && <span className="pulse" />}
      {sentenceCase(task.state)}
    </Badge>
  );
}
