import type { TaskState, Todo } from '../../contract/index.js';
import { literal, paragraphs } from '../../platform/markdown/index.js';
import type { Task, WaitReason } from '../tasks/index.js';
import { formatCost, formatTime, type TaskUrl, taskLink, whyItEnded } from './format.js';

const waitDescriptions: Record<WaitReason, string> = {
  usage_limit: "the agent's usage limit was reached",
  daily_budget: 'the daily budget is used up',
  capacity: 'the repository is running as many tasks as it may',
  disk: 'the service is short of disk space',
  forge: 'the forge could not be reached',
  worker: 'a worker cannot start sandboxes',
  connection: 'a connection of the service does not work',
  machine: 'another machine has its files',
  restart: 'the service is restarting',
  job: 'its next step is not due yet',
};

export const NEEDS_INPUT =
  '**Needs input.** The agent cannot go on without a person. Nothing was pushed, and its files are kept: answer in a comment here, and it goes on from them.';

export const RETRY_ADVICE = 'Comment `/retry` to continue from any saved work.';

const steps: Partial<Record<TaskState, string>> = {
  preparing: 'Preparing the workspace.',
  running: 'The agent is at work.',
  proving: 'Running the checks.',
  publishing: 'Publishing.',
};

const todoLine = ({ text, status }: Todo) =>
  `- ${{ completed: '✅', in_progress: '▶️', pending: '⬜' }[status]} ${literal(text)}`;

/** Where a task that has not ended stands. */
export function progress({ state, waitReason, resumesAt, todos }: Task): string {
  if (state === 'queued') return '**Queued.** Pullwright starts on this when a worker is free.';
  if (state !== 'waiting') return paragraphs(`**Working.** ${steps[state]}`, todos.map(todoLine).join('\n'));
  const until = resumesAt ? ` until ${formatTime(resumesAt)}` : '';
  const because = waitReason ? `, because ${waitDescriptions[waitReason]}` : '';
  return `**Waiting**${until}${because}. The work continues by itself.`;
}

export function attemptLine(attempt: Task, taskUrl: TaskUrl): string {
  const { outcome } = attempt;
  const lead = `- Attempt ${attempt.attemptNumber}, ${taskLink(attempt, taskUrl)}`;
  if (outcome === null) return `${lead}: under way.`;
  const ending = attempt.replacedByTaskId ? 'replaced' : outcome.replace('_', ' ');
  return `${lead}: ${ending}, cost ${formatCost(attempt)}. ${whyItEnded(attempt)}`.trimEnd();
}
