import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { forBrowser, hasCode } from '../contract';
import type { Tone } from './badge';
import { Button } from './button';
import { Message } from './message';

const icons = { neutral: Info, active: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

interface NoticeProps {
  tone?: Tone;
  actions?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone = 'neutral', actions, children }: NoticeProps) {
  const Icon = icons[tone];
  return (
    <div className={`notice tone-${tone}`} role={tone === 'danger' ? 'alert' : undefined}>
      <Icon />
      <div className="notice-text">{typeof children === 'string' ? <Message>{children}</Message> : children}</div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export function ErrorNotice({ error, message, retry }: { error: Error; message?: string; retry?(): unknown }) {
  return (
    <Notice tone="danger" actions={retry && <Button onClick={() => retry()}>Try again</Button>}>
      {hasCode(error, 'service_unreachable')
        ? 'The service does not answer; check that it is running, and try again.'
        : forBrowser(message ?? error.message)}
    </Notice>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon />
      </span>
      <strong>{title}</strong>
      {children && <p className="muted">{children}</p>}
      {action && <div className="row">{action}</div>}
    </div>
  );
}

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: Error | null; refetch(): unknown };
  children(data: Data): ReactNode;
}

/** A placeholder, an error with a way to try again, or the data. Data stays on screen through an outage. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>) {
  if (error && (data === undefined || hasCode(error, 'not_found', 'forbidden'))) {
    return <ErrorNotice error={error} retry={refetch} />;
  }
  return data === undefined ? <div className="loading" role="status" aria-label="Loading" /> : children(data);
}

export function LoadMore({ query }: { query: { hasNextPage: boolean; fetchNextPage(): unknown } }) {
  if (!query.hasNextPage) return null;
  return (
    <div className="load-more">
      <Button onClick={() => query.fetchNextPage()}>Show more</Button>
    </div>
  );
}
