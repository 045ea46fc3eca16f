import { Link } from 'react-router';
import type { TaskEvent } from '../../contract';
import { forBrowser } from '../../contract';
import { Card, Message, Scrolling, sentenceCase } from '../../ui';

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

function Event({ event: { at, type, data } }: { event: TaskEvent }) {
  const text = typeof data.message === 'string' ? forBrowser(data.message) : sentenceCase(type);
  return (
    <li>
      <time className="hint" dateTime={at} title={new Date(at).toLocaleString()}>
        {clock.format(new Date(at))}
      </time>
      <span>
        {typeof data.taskId === 'string' ? <Link to={`/tasks/${data.taskId}`}>{text}</Link> : <Message>{text}</Message>}
      </span>
    </li>
  );
}

export function Timeline({ events }: { events: TaskEvent[] }) {
  return (
    <Card title="Timeline" flush>
      <Scrolling label="Timeline events" className="timeline">
        <ol>
          {events.map((event, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: events are only ever appended
            <Event key={index} event={event} />
          ))}
        </ol>
      </Scrolling>
    </Card>
  );
}
