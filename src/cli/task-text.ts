import {
  describeCost,
  type LogEntry,
  type Outcome,
  reasonDescriptions,
  type TaskDetail,
  type TaskEvent,
  type TaskSummary,
} from '../model/index.js';
import { oneLine, table } from './terminal.js';

const exitStatuses: Record<Outcome, number> = {
  done: 0,
  answered: 3,
  needs_review: 4,
  needs_input: 4,
  incomplete: 1,
  checks_failed: 1,
  failed: 1,
  cancelled: 1,
  no_changes: 3,
};

export function exitStatusOf({ outcome, answered }: TaskSummary): number {
  if (outcome === 'answered' && answered) return 0;
  return outcome ? exitStatuses[outcome] : 1;
}

export function statusText({ outcome, state }: TaskSummary): string {
  return outcome?.replace('_', ' ') ?? state;
}

function proofText({ proof }: TaskSummary): string {
  if (proof.status === 'none') return 'none ran';
  const checks = proof.checks.map(({ command, exitCode }) => `${command} (exit ${exitCode ?? 'none'})`);
  return `${proof.status}: ${checks.join(', ')}`;
}

export function eventText({ type, data }: TaskEvent): string {
  if (typeof data.message === 'string') return data.message;
  const facts = Object.entries(data).filter(([, value]) => value !== null && typeof value !== 'object');
  return [type, ...facts.map(([name, value]) => `${name}=${value}`)].join(' ');
}

export function logText({ kind, text, tool, failed }: LogEntry): string {
  const body = text.replace(/\n$/, '');
  if (kind === 'tool_start') return `> ${tool ?? 'tool'} ${body}`;
  if (kind === 'tool_end') return `< ${tool ?? 'tool'}${failed ? ' failed:' : ''} ${body}`;
  return kind === 'notice' ? `[pullwright] ${body}` : body;
}

export function taskText(task: TaskSummary): string {
  const reason = task.terminalReason && ` (${reasonDescriptions[task.terminalReason]})`;
  const { inputTokens, outputTokens } = task.usage;
  const rows: [string, string | null][] = [
    ['Task', task.id],
    ['Title', task.title],
    ['Status', statusText(task) + (reason ?? '')],
    ['Resumes', task.resumesAt],
    ['Error', task.error],
    ['Repository', task.repository + (task.issueNumber ? ` #${task.issueNumber}` : '')],
    ['Agent', task.agent && task.agent + (task.model ? `, ${task.model}` : '')],
    ['Base', task.baseBranch],
    ['Branch', task.commit && task.branch],
    ['Commit', task.commit],
    ['Pull request', task.pullRequest?.url ?? null],
    ['Checks', task.commit && proofText(task)],
    ['Cost', `${describeCost(task.usage)}; ${inputTokens} tokens in, ${outputTokens} out`],
    ['Replaces', task.replacesTaskId],
    ['Replaced by', task.replacedByTaskId],
  ];
  return table(rows.filter(([, value]) => value));
}

export function taskDetailText(task: TaskDetail): string {
  const timeline = table(task.events.map((event) => [event.at, eventText(event)]));
  return [taskText(task), task.summary?.trim(), timeline].filter(Boolean).join('\n\n');
}

export function taskListText(tasks: TaskSummary[]): string {
  if (tasks.length === 0) return 'No tasks.';
  const row = (task: TaskSummary) => [
    task.id,
    statusText(task),
    task.repository + (task.issueNumber ? `#${task.issueNumber}` : ''),
    task.agent,
    describeCost(task.usage),
    oneLine(task.title, 60),
  ];
  return table([['ID', 'STATUS', 'REPOSITORY', 'AGENT', 'COST', 'TITLE'], ...tasks.map(row)]);
}
