import type { QueueEntry } from './entry.js';

/** Hands tasks to workers. The table stays the truth: a worker may run a task only with its lease there. */
export interface Dispatcher {
  /** Asks for this task, and gives the id of the one that the worker got, which may be another. Null for none. */
  take(entry: QueueEntry): Promise<string | null>;
  /** After the commit that changed a task's entry, or removed it. */
  update(taskId: string, entry: QueueEntry | null, options?: { isNew?: boolean }): void;
  /** With each renewal of their leases. */
  keep(active: QueueEntry[]): Promise<void>;
  /** Adds again what it lost, and drops what the table no longer has. */
  repair(readAll: () => Promise<QueueEntry[]>): Promise<void>;
  /** Calls back when another process may have made a task ready. */
  listen(onReady: () => void): void;
  close(): Promise<void>;
}

/** With the table alone, a worker gets the task that it asks for. */
export const tableDispatcher: Dispatcher = {
  take: async (entry) => entry.task_id,
  update() {},
  async keep() {},
  async repair() {},
  listen() {},
  async close() {},
};
