import type { InboxItem } from './inbox-item.js';
import type { LogEntry } from './log-entry.js';
import type { TaskEvent, TaskSummary } from './task.js';

/** What `GET /api/events` sends: each key is an event's name, and its value the event's data, as JSON. */
export interface LiveEvents {
  /** First on every connection. */
  ready: Record<string, never>;
  /** A task as it is now, after it was made or changed. */
  task: TaskSummary;
  timeline: TaskEvent & { taskId: string };
  inbox: InboxItem;
  /** Something went on the audit trail: settings, agents, repositories or access may have changed. */
  change: Record<string, never>;
  /** The state of some work item has changed. */
  work: Record<string, never>;
  /** Only with `?task=ID`. */
  log: { taskId: string; entries: LogEntry[]; cursor: number };
}
