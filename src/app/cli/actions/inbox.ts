import type { InboxItem } from '../../../contract/index.js';
import { attentionHeading } from '../attention-text.js';
import { connect } from '../connection.js';
import { paragraphsOf } from '../task-text.js';
import { type JsonOption, oneLine, show } from '../terminal.js';

export async function inbox(options: JsonOption & { unread?: boolean; markRead?: boolean; limit?: number }) {
  const client = connect();
  const { items, attentionCounts } = await client.listInbox({ unreadOnly: options.unread, limit: options.limit });
  await show(options, items, () =>
    paragraphsOf(attentionHeading(attentionCounts), items.map(itemText).join('\n\n') || 'The inbox is empty.'),
  );
  if (options.markRead && items.length > 0) await client.markInboxRead({ ids: items.map(({ id }) => id) });
}

function itemText({ read, at, severity, title, body, taskId, terminalReason }: InboxItem): string {
  const task = taskId && `Task ${taskId}${terminalReason ? ` (${terminalReason})` : ''}`;
  const heading = `${read ? ' ' : '*'} ${at}  ${severity}  ${oneLine(title, 200)}`;
  return [heading, ...body.split('\n'), task].filter(Boolean).join('\n  ');
}
