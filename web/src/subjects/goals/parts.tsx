import type { GoalStatus } from '../../contract';
import { Badge, type FormValues, TextField, type Tone } from '../../ui';

const statuses: Record<GoalStatus, [Tone, string]> = {
  active: ['active', 'Active'],
  paused: ['neutral', 'Paused'],
  done: ['success', 'Done'],
  needs_review: ['warning', 'Needs review'],
  needs_input: ['warning', 'Needs input'],
  stopped: ['warning', 'Stopped'],
  failed: ['danger', 'Failed'],
  cancelled: ['neutral', 'Cancelled'],
};

export function GoalBadge({ status }: { status: GoalStatus }) {
  return <Badge tone={statuses[status][0]}>{statuses[status][1]}</Badge>;
}

export function DeadlineField({ hint }: { hint: string }) {
  return <TextField label="Deadline" name="deadline" type="datetime-local" hint={hint} />;
}

export function readDeadline(values: FormValues): string | undefined {
  const typed = values.optional('deadline');
  return typed && new Date(typed).toISOString();
}
