import { type QueryFilters, useQueryClient } from '@tanstack/react-query';
import { useRef, useState } from 'react';
import { useEventStream } from '../api';
import { Notice } from '../ui';

const REST_MS = 500;

/** Logs and patches have no `meta`: they are never read again. */
const filters = {
  live: { predicate: ({ meta }) => meta?.live === true },
  all: { predicate: ({ meta }) => meta !== undefined },
} satisfies Record<string, QueryFilters>;
type Reach = keyof typeof filters;

/** Reads the data on screen again after every event, one round at a time. Says so while the service is away. */
export function Live() {
  const client = useQueryClient();
  const [drops, setDrops] = useState(0);
  const round = useRef({ isRunning: false, due: null as Reach | null, wasConnected: false }).current;

  function ask(reach: Reach) {
    if (round.due !== 'all') round.due = reach;
  }

  async function refresh(reach: Reach) {
    ask(reach);
    if (round.isRunning) return;
    round.isRunning = true;
    while (round.due) {
      const { due } = round;
      round.due = null;
      // A read in flight may be from before the event. It is awaited, not cancelled: it may be "Show more".
      if (client.isFetching(filters[due]) > 0) ask(due);
      await client.invalidateQueries(filters[due], { cancelRefetch: false });
      await new Promise((resolve) => setTimeout(resolve, REST_MS));
    }
    round.isRunning = false;
  }

  useEventStream({
    on: {
      ready() {
        setDrops(0);
        void refresh(round.wasConnected ? 'all' : 'live');
        round.wasConnected = true;
      },
      task: () => refresh('live'),
      timeline: () => refresh('live'),
      inbox: () => refresh('live'),
      work: () => refresh('live'),
      change: () => refresh('all'),
    },
    onDrop() {
      setDrops((count) => count + 1);
      void client.invalidateQueries({ queryKey: ['getSession'] }, { cancelRefetch: false });
    },
  });

  return (
    <div role="status">
      {drops > 1 && (
        <div className="offline">
          <Notice tone="warning">The service does not answer, so this page may be out of date. Reconnecting…</Notice>
        </div>
      )}
    </div>
  );
}
