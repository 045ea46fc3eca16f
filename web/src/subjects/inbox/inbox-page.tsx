import { Check, CheckCheck, Inbox } from 'lucide-react';
import { Link, useSearchParams } from 'react-router';
import { api, usePages, useRefresh } from '../../api';
import type { InboxItem } from '../../contract';
import { forBrowser } from '../../contract';
import { ActionButton, Badge, Card, Checkbox, Empty, Loaded, LoadMore, Message, Page, Time } from '../../ui';
import { Attention } from '../dashboard/attention';
import './inbox.css';

const severities = {
  info: null,
  warning: <Badge tone="warning">Warning</Badge>,
  error: <Badge tone="danger">Error</Badge>,
};

function Item({ item }: { item: InboxItem }) {
  const refresh = useRefresh();
  const markRead = () => api.markInboxRead({ ids: [item.id] });
  return (
    <li className="inbox-item" data-read={item.read}>
      <div>
        <div className="row">
          <Link className="title-link" to={item.path} onClick={() => markRead().then(refresh, refresh)}>
            {item.title}
          </Link>
          {severities[item.severity]}
        </div>
        <p className="muted plain-text">
          <Message>{forBrowser(item.body)}</Message>
        </p>
        <p className="hint">
          <Time at={item.at} />
        </p>
      </div>
      {!item.read && (
        <ActionButton variant="quiet" icon={Check} aria-label={`Mark as read: ${item.title}`} action={markRead} />
      )}
    </li>
  );
}

export function InboxPage() {
  const [params, setParams] = useSearchParams();
  const unreadOnly = params.has('unread');
  const query = usePages('listInbox', { unreadOnly });
  return (
    <Page
      title="Inbox"
      description="What waits for a person now, and what happened while you were away."
      actions={
        <ActionButton icon={CheckCheck} action={() => api.markInboxRead({})} done="Everything is marked as read.">
          Mark all as read
        </ActionButton>
      }
    >
      <Attention />
      <Checkbox
        label="Unread only"
        name="unreadOnly"
        defaultChecked={unreadOnly}
        onChange={(event) => setParams(event.target.checked ? 'unread' : '', { replace: true })}
      />
      <Card flush>
        <Loaded query={query}>
          {({ pages }) =>
            pages[0]?.items.length ? (
              <ul className="list">
                {pages
                  .flatMap((page) => page.items)
                  .map((item) => (
                    <Item key={item.id} item={item} />
                  ))}
              </ul>
            ) : (
              <Empty icon={Inbox} title={unreadOnly ? 'You have read everything' : 'No notices yet'}>
                Finished work, failures and warnings arrive here.
              </Empty>
            )
          }
        </Loaded>
        <LoadMore query={query} />
      </Card>
    </Page>
  );
}
