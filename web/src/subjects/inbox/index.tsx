import { Inbox } from 'lucide-react';
import { useOperation } from '../../api';
import type { Subject } from '../../subject';
import { Badge } from '../../ui';
import { InboxPage } from './inbox-page';

const MAX_COUNTED = 99;

function UnreadCount() {
  const { data } = useOperation('listInbox', { unreadOnly: true, limit: MAX_COUNTED });
  if (!data?.items.length) return null;
  return (
    <Badge tone="active">
      {data.items.length}
      {data.next !== null && '+'}
      <span className="visually-hidden"> unread</span>
    </Badge>
  );
}

export default {
  routes: [{ path: '/inbox', Component: InboxPage }],
  navigation: [{ label: 'Inbox', to: '/inbox', icon: Inbox, group: 'Work', order: 20, Badge: UnreadCount }],
} satisfies Subject;
