import { Inbox } from 'lucide-react';
import { useOperation } from '../../api';
import type { Subject } from '../../subject';
import { Badge, formatCount } from '../../ui';
import { InboxPage } from './inbox-page';

function UnreadCount() {
  const { data } = useOperation('listInbox', { limit: 1 });
  if (!data?.unread) return null;
  return (
    <Badge tone="active">
      {formatCount(data.unread)}
      <span className="visually-hidden"> unread</span>
    </Badge>
  );
}

export default {
  routes: [{ path: '/inbox', Component: InboxPage }],
  navigation: [{ label: 'Inbox', to: '/inbox', icon: Inbox, group: 'Work', order: 20, Badge: UnreadCount }],
} satisfies Subject;
