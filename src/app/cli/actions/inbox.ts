import type { InboxItem } from '../../../contract/index.js';
import { connect } from '../connection.js';
import { type JsonOption, oneLine, show } from '../terminal.js';

export async function inbox(options: JsonOption & { unread?: boolean; markRead?: boolean; limit?: number }) {
  const client = connect();
  const { items } = await client.listInbox({ unreadOnly: options.unread, limit: options.limit });
  await show(options, items, () => items.map(itemText).join('\n\n') || 'The inbox is empty.');
  if (options.markRead && items.length > 0) await client.markInboxRead({ ids: items.map(({ id }) => id) });
}

function itemText({ read, at, severity, title, body, taskId, terminalReason }: InboxItem): string {
  const task = taskId && `Task ${taskId}${terminalReason ? ` (${terminalReason})` : ''}`;
  const heading = `${read ? ' ' : '*'} ${at}  ${severity}  ${oneLine(title, 200)}`;
  return [heading, ...body.split('\n'), task].filter(Boolean).join('\n  ');
}
