import {
  changeRunText,
  describeCost,
  type LogEntry,
  type Outcome,
  proofRemarks,
  proofVerdict,
  readStatus,
  reasonDescriptions,
  runText,
  type TaskDetail,
  type TaskEvent,
  type TaskSummary,
  testGroups,
  type WorkItemAction,
  waitSentence,
} from '../../contract/index.js';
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

const MAX_NAMES = 10;

const bullets = (lines: string[]) => lines.map((line) => `- ${oneLine(line, 1000)}`).join('\n');

/** The verdict, the concerns and the table against the base. The checks' output is in the log. */
function proofText(task: TaskSummary): string {
  const { proof, commit } = task;
  const concerns = task.concerns.length > 0 && `Concerns:\n${bullets(task.concerns.map(({ message }) => message))}`;
  if (commit === null) return concerns || '';
  const { title, detail } = proofVerdict(task);
  const checks = proof.checks.map((check) => [oneLine(check.command, 60), runText(check.base), changeRunText(check)]);
  const groups = testGroups(proof).map(({ label, names }) => {
    const more = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : '';
    return `${label}: ${names
      .slice(0, MAX_NAMES)
      .map((name) => oneLine(name))
      .join(', ')}${more}`;
  });
  return [
    oneLine(`${title}. ${detail}`, 1000),
    concerns,
    checks.length > 0 && table([['CHECK', 'BASE', 'THIS CHANGE'], ...checks]),
    bullets([...groups, ...proofRemarks(proof)]),
  ]
    .filter(Boolean)
    .join('\n\n');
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
  if (kind === 'text') return readStatus(body).rest;
  return kind === 'notice' ? `[pullwright] ${body}` : body;
}

export function taskText(task: TaskSummary): string {
  const reason = task.terminalReason && ` (${reasonDescriptions[task.terminalReason]})`;
  const { inputTokens, outputTokens } = task.usage;
  const rows: [string, string | null][] = [
    ['Task', task.id],
    ['Title', task.title],
    ['Status', statusText(task) + (reason ?? '')],
    ['Waits', task.waitReason && waitSentence(task.waitReason)],
    ['Resumes', task.resumesAt],
    ['Started by', task.startedBy],
    ['Error', task.error],
    ['Repository', task.repository + (task.issueNumber ? ` #${task.issueNumber}` : '')],
    ['Agent', task.agent && task.agent + (task.model ? `, ${task.model}` : '')],
    ['Base', task.baseBranch],
    ['Branch', task.commit && task.branch],
    ['Commit', task.commit],
    ['Pull request', task.pullRequest?.url ?? null],
    ['Cost', `${describeCost(task.usage)}; ${inputTokens} tokens in, ${outputTokens} out`],
    ['Replaces', task.replacesTaskId],
    ['Replaced by', task.replacedByTaskId],
  ];
  // With these outcomes, the agent's words are the result.
  const words = (task.outcome === 'answered' || task.outcome === 'needs_input') && task.summary?.trim();
  return [table(rows.filter(([, value]) => value)), proofText(task), words].filter(Boolean).join('\n\n');
}

export function taskDetailText(task: TaskDetail): string {
  const timeline = table(task.events.map((event) => [event.at, eventText(event)]));
  const marks = { completed: '[x]', in_progress: '[>]', pending: '[ ]' };
  const todos = task.todos.map(({ text, status }) => `${marks[status]} ${oneLine(text, 200)}`).join('\n');
  const artifacts = table(task.artifacts.map(({ source, name, url }) => [source, oneLine(name, 80), url]));
  return [taskText({ ...task, summary: null }), task.summary?.trim(), todos, artifacts, timeline]
    .filter(Boolean)
    .join('\n\n');
}

export const paragraphsOf = (...texts: (string | false | null)[]) => texts.filter(Boolean).join('\n\n');

export function actionsText(actions: WorkItemAction[]): string {
  const lines = actions.map(
    ({ name, taskId }) =>
      `  pullwright task ${name.replace('_', '')} ${taskId.slice(0, 8)}${name === 'reply' || name === 'follow_up' ? ' TEXT' : ''}`,
  );
  return lines.length > 0 ? `Possible now:\n${lines.join('\n')}` : '';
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
