import type { Notice } from '../../domain/inbox/index.js';
import type { Backoff } from '../../platform/async/index.js';

/** When a job runs next: at a time, on a signal or at the latest `at`, or not until it is asked for again. */
export type NextRun = number | { signal: string; at: number } | null;

export interface JobRun {
  /** Aborted when the service stops, or another process has taken the job. */
  signal: AbortSignal;
  /** This run's number, counted from the last time that the job was asked for. */
  count: number;
  /** How many runs in a row failed before this one. */
  failures: number;
  /** Renews the lease. Ask before each write that two processes must not both make. */
  isHeld(): Promise<boolean>;
}

/** One kind of work that is due later. A key runs in one process at a time, and every run must be harmless to repeat. */
export interface Topic {
  name: string;
  /** An error is retried with back-off, and after the pause that it asks for. */
  run(key: string, run: JobRun): Promise<NextRun>;
  /** How many of its keys one process runs at once. */
  concurrency?: number;
  backoff?: Backoff;
  /** After this many failures in a row the job is dropped. Without it, never. */
  maxFailures?: number;
  /** Tells a person of a job that keeps failing. */
  notice?(key: string, error: unknown): Promise<Notice | null>;
  /** The keys that must always have a job. They are also run at each start, since the configuration may be new. */
  recurringKeys?(): Promise<string[]>;
}
