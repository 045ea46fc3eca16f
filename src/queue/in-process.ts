import type { Queue } from './types.js';

export function createInProcessQueue(): Queue {
  const listeners = new Set<() => void>();
  return {
    wake() {
      for (const listener of listeners) setImmediate(listener);
    },
    listen(onWake) {
      listeners.add(onWake);
    },
    async close() {
      listeners.clear();
    },
  };
}
