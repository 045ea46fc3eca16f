import { type Cost, describeCost, reasonDescriptions, withoutCommands } from '../../contract/index.js';
import { code, inline, literal } from '../../platform/markdown/index.js';
import type { Task } from '../tasks/index.js';

const MAX_CONCERNS = 20;

/** The address of a task's page, or null where the service has no public address. */
export type TaskUrl = (taskId: string) => string | null;

export function formatCost({ usage, billing }: { usage: Cost; billing: Task['billing'] }): string {
  const cost = describeCost(usage, (usd) => (usd > 0 && usd < 0.005 ? 'under $0.01' : `$${usd.toFixed(2)}`));
  return billing === 'subscription' ? cost.replace('(estimate)', '(an estimate: the run used a subscription)') : cost;
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds} s`;
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function formatTime(iso: string): string {
  return `${new Date(iso).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}

export function taskLink(task: Task, taskUrl: TaskUrl): string {
  const url = taskUrl(task.id);
  return url ? `[${code(task.id)}](${url})` : code(task.id);
}

export function agentAndModel({ agent, model, effort }: Task): string {
  const parts = [`Agent: ${code(agent ?? 'default')}`, `Model: ${model ? code(model) : "the agent's default"}`];
  return [...parts, ...(effort ? [`Effort: ${code(effort)}`] : [])].join(' · ');
}

/** Who did the work, how long it took and what it cost. */
export function runFacts(task: Task): string {
  const end = task.finishedAt ? Date.parse(task.finishedAt) : Date.now();
  const time = formatDuration(end - Date.parse(task.startedAt ?? task.createdAt));
  return `${agentAndModel(task)} · Time: ${time} · Cost: ${formatCost(task)}`;
}

/** A message of the service's, for people who read it on the forge and may have no terminal. */
export const forComment = (message: string, limit?: number) => inline(withoutCommands(message, '`/retry`'), limit);

/** Why a run ended early or badly, in whole sentences. */
export function whyItEnded({ terminalReason, error }: Task): string {
  const description = terminalReason && reasonDescriptions[terminalReason];
  const reason =
    description && `${description.charAt(0).toUpperCase()}${description.slice(1)} (${code(terminalReason)}).`;
  return [reason, error && forComment(error)].filter(Boolean).join(' ');
}

export function concernsList({ concerns }: Pick<Task, 'concerns'>, limit: number): string {
  const shown = concerns.slice(0, MAX_CONCERNS);
  const each = Math.floor(limit / Math.max(1, shown.length));
  const lines = shown.map(({ message }) => `- ⚠️ ${literal(message, each)}`);
  if (concerns.length > shown.length) lines.push(`- and ${concerns.length - shown.length} more`);
  return lines.join('\n');
}

export function notesList({ notes }: Task, limit: number): string {
  const each = Math.floor(limit / Math.max(1, notes.length));
  return notes.map((note) => `- ${inline(note, each)}`).join('\n');
}
