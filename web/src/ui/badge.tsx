import type { ReactNode } from 'react';
import { type Outcome, outcomeNames, type TaskSummary } from '../contract';
import { sentenceCase } from './format';

export type Tone = 'neutral' | 'active' | 'success' | 'warning' | 'danger';

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge tone-${tone}`}>{children}</span>;
}

const outcomeTones: Record<Outcome, Tone> = {
  done: 'success',
  answered: 'success',
  needs_review: 'warning',
  needs_input: 'warning',
  incomplete: 'warning',
  checks_failed: 'warning',
  no_changes: 'neutral',
  failed: 'danger',
  cancelled: 'neutral',
};

export function TaskBadge({ task }: { task: Pick<TaskSummary, 'state' | 'outcome'> }) {
  if (task.outcome) return <Badge tone={outcomeTones[task.outcome]}>{outcomeNames[task.outcome]}</Badge>;
  const isWorking = task.state !== 'queued' && task.state !== 'waiting';
  return (
    <Badge tone={isWorking ? 'active' : 'neutral'}>
      {isWorking && <span className="pulse" />}
      {sentenceCase(task.state)}
    </Badge>
  );
}
