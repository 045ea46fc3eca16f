import { CircleCheck, X } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import { api, useCan, usePages } from '../../api';
import type { AttentionEntry } from '../../contract';
import { attentionNames, describeAttention, forBrowser } from '../../contract';
import {
  ActionButton,
  Badge,
  Button,
  Card,
  Empty,
  LinkButton,
  Loaded,
  LoadMore,
  Message,
  sentenceCase,
  Time,
} from '../../ui';
import { RetryButton } from '../tasks/task-actions';
import { shortName } from '../tasks/task-parts';

const FIRST_SHOWN = 5;
/** A mended connection and another person's dismissal come without an event. */
const REFRESH_MS = 10_000;

function Entry({ entry }: { entry: AttentionEntry }) {
  const { id, title, reason, detail, repository, path, action, task, since } = entry;
  const isOutside = !action.url.startsWith('/');
  const mayRun = useCan()('tasks.run');
  return (
    <li className="attention-row">
      <div>
        <div className="row">
          <Link className="title-link" to={path}>
            {title}
          </Link>
          <Badge tone={reason === 'failed' || reason === 'connection' ? 'danger' : 'warning'}>
            {attentionNames[reason]}
          </Badge>
        </div>
        <p className="hint clamp">
          <Message>{forBrowser(detail)}</Message>
        </p>
        <p className="hint">
          {repository && `${shortName(repository)} · `}
          <Time at={since} />
        </p>
      </div>
      <div className="row">
        {action.name === 'retry' && task ? (
          <RetryButton task={task} />
        ) : (
          <LinkButton
            to={action.url}
            aria-label={`${action.label}: ${title}`}
            {...(isOutside && { target: '_blank', rel: 'noreferrer' })}
          >
            {action.label}
          </LinkButton>
        )}
        {mayRun && (
          <ActionButton
            variant="quiet"
            icon={X}
            aria-label={`Dismiss: ${title}`}
            action={() => api.dismissAttention({ id })}
          />
        )}
      </div>
    </li>
  );
}

export function Attention() {
  const query = usePages('listAttention', { limit: 20 }, REFRESH_MS);
  const [isWhole, setWhole] = useState(false);
  const counts = query.data?.pages[0];
  const hidden = (counts?.total ?? 0) - FIRST_SHOWN;
  const toggle = hidden > 0 && (
    <Button variant="quiet" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
      {isWhole ? 'Show fewer' : `Show ${hidden} more`}
    </Button>
  );
  return (
    <Card
      title="Needs attention"
      description={counts?.total ? sentenceCase(describeAttention(counts)) : undefined}
      actions={toggle}
      flush
    >
      <Loaded query={query}>
        {({ pages }) => {
          const entries = pages.flatMap((page) => page.entries);
          if (entries.length === 0) return <Empty icon={CircleCheck} title="Nothing needs you" />;
          return (
            <ul className="list">
              {(isWhole ? entries : entries.slice(0, FIRST_SHOWN)).map((entry) => (
                <Entry key={entry.id} entry={entry} />
              ))}
            </ul>
          );
        }}
      </Loaded>
      {isWhole && <LoadMore query={query} />}
    </Card>
  );
}
