import { useEffect, useEffectEvent, useSyncExternalStore } from 'react';
import type { LiveEvents } from '../contract';

const RECONNECT_MS = 2000;

type Listeners = { [Name in keyof LiveEvents]?: (data: LiveEvents[Name]) => void };

interface Options {
  enabled?: boolean;
  /** Asked at each connection, so that it can say where to go on. */
  query?(): Record<string, string>;
  onDrop?(): void;
  on: Listeners;
}

function onVisibilityChange(notify: () => void) {
  document.addEventListener('visibilitychange', notify);
  return () => document.removeEventListener('visibilitychange', notify);
}

/** A browser allows six connections to a host for all its tabs, so a hidden tab gives up its stream. */
export function useEventStream({ enabled = true, query, onDrop, on }: Options): void {
  const isVisible = useSyncExternalStore(onVisibilityChange, () => !document.hidden);
  const deliver = useEffectEvent((name: string, data: string) =>
    on[name as keyof LiveEvents]?.(JSON.parse(data) as never),
  );
  const dropped = useEffectEvent(() => onDrop?.());
  const open = useEffectEvent(() => {
    const source = new EventSource(`/api/events?${new URLSearchParams(query?.())}`);
    for (const name of Object.keys(on)) source.addEventListener(name, (event) => deliver(name, event.data));
    return source;
  });

  useEffect(() => {
    if (!enabled || !isVisible) return;
    let source: EventSource;
    let timer: number | undefined;
    function connect() {
      source = open();
      // An EventSource gives up for good on a proxy's 502, so reconnecting is not left to it.
      source.onerror = () => {
        source.close();
        dropped();
        timer = setTimeout(connect, RECONNECT_MS);
      };
    }
    connect();
    return () => {
      source.close();
      clearTimeout(timer);
    };
  }, [enabled, isVisible]);
}
