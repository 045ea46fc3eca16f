import { code } from '../../platform/markdown/index.js';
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

export function needsInput({ id }: Task): string {
  return `**Needs input.** The agent cannot go on without a person. Nothing was pushed, and its files are kept: once it has what it asks for, ${code(`pullwright task retry ${id}`, 400)} continues from them.`;
}

/** The steps of a run share one text: forges limit how often we may write. */
export function progress({ state, waitReason, resumesAt }: Task): string {
  if (state === 'queued') return '**Queued.** Pullwright starts on this when a worker is free.';
  if (state !== 'waiting') return '**Working.** Pullwright is working on this.';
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
