import { Link } from 'react-router';
import type { TaskSummary } from '../../contract';
import { formatCost, formatDuration, useNow } from '../../ui';

/** A local repository's name is its whole path. */
export const shortName = (repository: string) => repository.replace(/^\/.*\/(?=.)/, '');

function originOf({ repository, issueNumber }: TaskSummary): string {
  return shortName(repository) + (issueNumber === null ? '' : ` #${issueNumber}`);
}

export function TaskTitle({ task }: { task: TaskSummary }) {
  return (
    <div>
      <Link className="title-link" to={`/tasks/${task.id}`}>
        {task.title}
      </Link>
      <p className="hint clamp">{[originOf(task), task.agent].filter(Boolean).join(' · ')}</p>
    </div>
  );
}

export function costOf({ usage }: Pick<TaskSummary, 'usage'>): string {
  return usage.costUsd === 0 && usage.inputTokens + usage.outputTokens === 0 ? '–' : formatCost(usage);
}

function Elapsed({ since }: { since: string }) {
  return formatDuration(useNow(1000) - Date.parse(since));
}

export function Duration({ task: { startedAt, finishedAt } }: { task: TaskSummary }) {
  if (!startedAt) return '–';
  return finishedAt ? formatDuration(Date.parse(finishedAt) - Date.parse(startedAt)) : <Elapsed since={startedAt} />;
}
