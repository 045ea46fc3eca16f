import { useQueryClient } from '@tanstack/react-query';
import { useRef, useState } from 'react';
import { useEventStream } from '../api';
import { Notice } from '../ui';

const REST_MS = 500;

/** Reads the data on screen again after every event, one round at a time. Says so while the service is away. */
export function Live() {
  const client = useQueryClient();
  const [drops, setDrops] = useState(0);
  const round = useRef({ isRunning: false, isDue: false }).current;

  async function refresh() {
    round.isDue = true;
    if (round.isRunning) return;
    round.isRunning = true;
    while (round.isDue) {
      round.isDue = false;
      const live = { predicate: ({ meta }: { meta?: Record<string, unknown> }) => meta?.live === true };
      // A read in flight may be from before the event. It is awaited, not cancelled: it may be "Show more".
      if (client.isFetching(live) > 0) round.isDue = true;
      await client.invalidateQueries(live, { cancelRefetch: false });
      await new Promise((resolve) => setTimeout(resolve, REST_MS));
    }
    round.isRunning = false;
  }

  useEventStream({
    on: {
      ready() {
        setDrops(0);
        void refresh();
      },
      task: refresh,
      timeline: refresh,
      inbox: refresh,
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
