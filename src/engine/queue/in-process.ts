import type { Queue } from './types.js';

export function createInProcessQueue(): Queue {
  const listeners = new Set<() => void>();
  let hasRoom = true;
  return {
    wake() {
      if (hasRoom) for (const listener of listeners) setImmediate(listener);
    },
    listen(onWake) {
      listeners.add(onWake);
    },
    setRoom(room) {
      hasRoom = room;
    },
    async close() {
      listeners.clear();
    },
  };
}
