import type { Outcome } from '../../contract/index.js';
import type { ForgeWrite } from '../outbox/index.js';
import type { Task } from '../tasks/index.js';

const labelStates = [
  'processing',
  'waiting',
  'done',
  'answered',
  'needs-review',
  'needs-input',
  'incomplete',
  'failed',
  'cancelled',
] as const;
export type LabelState = (typeof labelStates)[number];

export const stateByOutcome: Record<Outcome, LabelState> = {
  done: 'done',
  answered: 'answered',
  needs_review: 'needs-review',
  needs_input: 'needs-input',
  incomplete: 'incomplete',
  checks_failed: 'incomplete',
  no_changes: 'incomplete',
  failed: 'failed',
  cancelled: 'cancelled',
};

/** Sets these state labels of a trigger, and clears its others. */
export function stateLabels(trigger: string, states: LabelState[]): ForgeWrite {
  const names = (wanted: boolean) =>
    labelStates.filter((state) => states.includes(state) === wanted).map((state) => `${trigger}-${state}`);
  return { kind: 'labels', add: names(true), remove: names(false) };
}

function stateOf(task: Task): LabelState {
  if (task.pendingReplacement) return 'processing';
  if (task.outcome) return stateByOutcome[task.outcome];
  return task.state === 'waiting' ? 'waiting' : 'processing';
}

/** The states to show for the tasks of one application of a label, earlier attempts included. */
export function statesOf(siblings: Task[]): LabelState[] {
  const ids = new Set(siblings.map((task) => task.id));
  const states = siblings.flatMap((task) => {
    if (task.replacedByTaskId === null) return stateOf(task);
    return ids.has(task.replacedByTaskId) ? [] : 'processing';
  });
  const others = states.filter((state) => state !== 'cancelled');
  if (others.length === states.length || others.includes('processing') || others.includes('waiting')) return others;
  const published = siblings.find((task) => task.pullRequest && task.state === 'completed');
  return published ? [...others, stateOf(published)] : states;
}
