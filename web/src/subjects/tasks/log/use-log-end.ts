import { useQuery } from '@tanstack/react-query';
import { useEffect, useEffectEvent, useMemo, useRef, useState } from 'react';
import { api, useEventStream } from '../../../api';
import { isTerminal, type LogEntry, type OutputOf, type TaskSummary } from '../../../contract';

/** Past this much that arrived live, the log's end is read anew, so a flood never piles up in the page. */
const MAX_ARRIVED = 256 * 1024;
const ENTRY_OVERHEAD = 64;

type Tail = OutputOf<'readTaskLogTail'>;

interface Arrived {
  /** The page that they come after. */
  tail: Tail | undefined;
  entries: LogEntry[];
  size: number;
  cursor?: number;
}

const sizeOf = (entries: LogEntry[]) => entries.reduce((sum, { text }) => sum + text.length + ENTRY_OVERHEAD, 0);

/** The last page of a log and what has arrived since. `isBehind` while a reader who scrolled up holds it in place. */
export function useLogEnd({ id, state }: TaskSummary, enabled: boolean) {
  const box = useRef<HTMLElement>(null);
  const query = useQuery({
    queryKey: ['readTaskLogTail', id],
    queryFn: () => api.readTaskLogTail({ id }),
    enabled,
    gcTime: 0,
    refetchOnWindowFocus: false,
    structuralSharing: false,
  });
  const tail = query.data;
  const nothing: Arrived = { tail, entries: [], size: 0 };
  const [latest, setLatest] = useState(nothing);
  const arrived = latest.tail === tail ? latest : nothing;
  const isFull = arrived.size > MAX_ARRIVED;
  const hasEnded = isTerminal(state);
  // The last lines of a task can come after the news of its end.
  const [wasActive] = useState(!hasEnded);

  useEventStream({
    enabled: enabled && wasActive && tail !== undefined && !isFull && !query.isFetching,
    query: () => ({ task: id, logAfter: String(arrived.cursor ?? tail?.cursor) }),
    on: {
      log: ({ entries, cursor }) =>
        setLatest((previous) => {
          const from = previous.tail === tail ? previous : nothing;
          if (from.size > MAX_ARRIVED) return from;
          return { tail, entries: [...from.entries, ...entries], size: from.size + sizeOf(entries), cursor };
        }),
    },
  });

  // The box is laid out from its end, where scrollTop is 0.
  const catchUp = useEffectEvent(() => (box.current?.scrollTop ?? 0) > -40 && query.refetch());
  useEffect(() => {
    if (isFull) void catchUp();
  }, [isFull]);

  const entries = useMemo(
    () => tail && [...tail.entries, ...(latest.tail === tail ? latest.entries : [])],
    [tail, latest],
  );
  return { box, query, entries, isBehind: isFull && !query.isFetching };
}
