import type { LogEntry, LogPage } from '../../contract/index.js';

export interface LogWriter {
  /** The entry is already redacted. Past the size limit, entries are dropped after one notice. */
  write(entry: Omit<LogEntry, 'at'>): void;
  /** Resolves when little is waiting to be stored, so that a flood can be slowed at its source. */
  drained(): Promise<void>;
  close(): Promise<void>;
}

export interface Logs {
  /** Appends to the task's log. `maxBytes` bounds the whole of it. */
  writer(taskId: string, maxBytes: number): Promise<LogWriter>;
  /** About a megabyte at most. */
  read(taskId: string, after?: number): Promise<LogPage>;
  /** The page that ends before that cursor, or the last one. `earlier` is null at the log's start. */
  tail(taskId: string, before?: number): Promise<{ entries: LogEntry[]; earlier: number | null; cursor: number }>;
  removeOlderThan(time: number): Promise<void>;
}
