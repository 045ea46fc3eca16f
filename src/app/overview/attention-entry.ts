import {
  type AttentionEntry,
  type AttentionReason,
  attentionNames,
  splitAnswer,
  type WorkItem,
  type WorkItemAction,
  waitSentence,
} from '../../contract/index.js';
import type { Caller } from '../../domain/access/index.js';
import { isUnderWay, type Task } from '../../engine/tasks/index.js';
import { cut } from '../../platform/markdown/index.js';
import { actionsOf } from './actions.js';
import { hostsToAllow } from './denied-hosts.js';
import { type OverviewParts, type Piece, subjectPathOf } from './piece.js';

type EntryAction = AttentionEntry['action'];

export function reasonOf({ state, reason }: Pick<WorkItem, 'state' | 'reason'>): AttentionReason {
  if (state === 'waiting') return 'waiting';
  return reason && reason in attentionNames ? (reason as AttentionReason) : 'failed';
}

function commonFields({ head, repository }: Piece) {
  return {
    id: `${head.id}:${Date.parse(head.updatedAt)}`,
    title: head.title,
    repository: repository.name,
    workItemId: head.id,
    since: head.updatedAt,
    path: `/work/${head.id}`,
  };
}

const refusedSentence = (hosts: string[]) =>
  `The sandbox was refused ${hosts.slice(0, 3).join(', ')}${hosts.length > 3 ? ' and more' : ''}.`;

export function blockedEntry(caller: Caller, piece: Piece, task: Task, hosts: string[]): AttentionEntry {
  const url = `/tasks/${task.id}`;
  const action: EntryAction = caller.permissions.includes('instance.approve_hosts')
    ? { name: 'allow_host', label: 'Allow the host', url }
    : { name: 'open', label: 'See the hosts', url };
  return { ...commonFields(piece), reason: 'host_denied', detail: refusedSentence(hosts), task, action };
}

const sentences: Partial<Record<AttentionReason, string>> = {
  approval: 'Nothing goes on until it is approved.',
  merge: 'Its next issues start once an open pull request is merged.',
  stuck: 'One of its issues ended without a merge; retry or skip that one.',
  paused: 'A fault paused it; resume it once that is mended.',
  no_changes: 'The agent changed nothing.',
};

const waitPages: Record<string, string> = { daily_budget: '/settings/spending', usage_limit: '/agents' };

export async function entryOfPiece(parts: OverviewParts, caller: Caller, piece: Piece): Promise<AttentionEntry> {
  const { head, tasks } = piece;
  const reason = reasonOf(head);
  const common = commonFields(piece);
  const subjectPath = await subjectPathOf(parts.db, head);
  if (reason === 'waiting') {
    const task = tasks.findLast(isUnderWay) ?? null;
    const page = waitPages[head.reason ?? ''] ?? '/settings/health';
    const action: EntryAction = caller.permissions.includes('instance.manage_settings')
      ? { name: 'mend', label: 'See why', url: page }
      : { name: 'open', label: 'Open', url: common.path };
    return { ...common, reason, task, action, detail: waitSentence(head.reason) };
  }
  const task = tasks.findLast(({ outcome }) => outcome === reason) ?? tasks.at(-1) ?? null;
  const words =
    reason === 'needs_input' ? splitAnswer(task?.summary ?? '').summary : (task?.error ?? task?.concerns[0]?.message);
  const detail = parts.redactor.redact(cut(sentences[reason] ?? words ?? `${attentionNames[reason]}.`, 500));
  if (subjectPath && head.kind !== 'checks_trial' && reason !== 'needs_review') {
    const action: EntryAction = {
      url: subjectPath,
      ...(reason === 'approval' ? { name: 'approve', label: 'Read and approve' } : { name: 'open', label: 'Open' }),
    };
    return { ...common, path: subjectPath, reason, task, detail, action };
  }
  const possible = caller.permissions.includes('tasks.run') ? actionsOf(piece) : [];
  const can = (name: WorkItemAction['name']) =>
    possible.some((each) => each.name === name && (name === 'follow_up' || each.taskId === task?.id));
  const hosts = task && can('retry') ? await hostsToAllow(parts, task) : [];
  if (task && hosts.length > 0 && caller.permissions.includes('instance.approve_hosts')) {
    const action = { name: 'allow_host', label: 'Allow and retry', url: `/tasks/${task.id}` } as const;
    return { ...common, reason, task, action, detail: `${refusedSentence(hosts)} ${detail}` };
  }
  return { ...common, reason, task, detail, action: settlingAction(reason, task, can, common.path) };
}

function settlingAction(
  reason: AttentionReason,
  task: Task | null,
  can: (name: WorkItemAction['name']) => boolean,
  path: string,
): EntryAction {
  if (reason === 'needs_review') return { name: 'review', label: 'Review', url: task?.pullRequest?.url ?? path };
  const url = task ? `/tasks/${task.id}` : path;
  const labels = { reply: 'Reply', retry: 'Retry', follow_up: 'Follow up' } as const;
  const name = (['reply', 'retry', 'follow_up'] as const).find(can);
  return name ? { name, label: labels[name], url } : { name: 'open', label: 'Open', url };
}
