import { type AttentionCounts, type AttentionEntry, attentionNames, describeAttention } from '../../contract/index.js';
import { oneLine, table } from './terminal.js';

export const attentionHeading = (counts: AttentionCounts) =>
  `Needs attention: ${counts.total} (${describeAttention(counts)})`;

export function attentionText(counts: AttentionCounts, entries: AttentionEntry[]): string {
  const rows = entries.map(({ id, workItemId, reason, title, action, task }) => [
    workItemId ?? id,
    attentionNames[reason].toLowerCase(),
    oneLine(title, 60),
    action.label +
      (task && ['reply', 'retry', 'follow_up', 'allow_host'].includes(action.name)
        ? `: task ${task.id.slice(0, 8)}`
        : `: ${action.url}`),
  ]);
  const more = counts.total > entries.length && `And ${counts.total - entries.length} more: pullwright work attention`;
  return [attentionHeading(counts), table(rows), more].filter(Boolean).join('\n');
}
