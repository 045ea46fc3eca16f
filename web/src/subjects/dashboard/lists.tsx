import { Coffee } from 'lucide-react';
import { useState } from 'react';
import type { Dashboard } from '../../contract';
import { Button, Card, Empty, LinkButton, TaskBadge } from '../../ui';
import { costOf, Duration, TaskTitle } from '../tasks/task-parts';

const FIRST_SHOWN = 4;

function useShortList<Item>(items: Item[]) {
  const [isWhole, setWhole] = useState(false);
  const toggle = items.length > FIRST_SHOWN && (
    <Button variant="quiet" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
      {isWhole ? 'Show fewer' : `Show ${items.length - FIRST_SHOWN} more`}
    </Button>
  );
  return { shown: isWhole ? items : items.slice(0, FIRST_SHOWN), toggle };
}

export function Running({ dashboard: { running, counts } }: { dashboard: Dashboard }) {
  const { shown, toggle } = useShortList(running);
  const waiting = counts.queued + counts.waiting;
  const queue = waiting > 0 && (
    <LinkButton variant="quiet" to="/tasks">
      {waiting} in the queue
    </LinkButton>
  );
  return (
    <Card
      title="Running now"
      actions={
        [queue, toggle].some(Boolean) && (
          <>
            {queue}
            {toggle}
          </>
        )
      }
      flush
    >
      {running.length === 0 && <Empty icon={Coffee} title="No agent is working" />}
      <ul className="list">
        {shown.map((task) => (
          <li key={task.id} className="dashboard-row">
            <TaskTitle task={task} />
            <div className="dashboard-progress">
              <TaskBadge task={task} />
              <p className="hint">
                {costOf(task) !== '–' && `${costOf(task)} · `}
                <Duration task={task} />
              </p>
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}
