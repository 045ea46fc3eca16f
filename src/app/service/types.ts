import type { LogEntry, TaskEvent } from '../../contract/index.js';

export interface RunningService {
  /** Null for a role that serves no HTTP. */
  url: string | null;
  /** A one-time link that signs the owner in; null once they have. */
  ownerLink: string | null;
  /** Saves running work, which resumes at the next start. */
  stop(): Promise<void>;
}

export interface ServiceOptions {
  role: 'serve' | 'worker' | 'indexing-worker';
  port?: number;
  host?: string;
}

export interface RunOnceOptions {
  repo: string;
  prompt: string;
  base?: string;
  agent?: string;
  model?: string;
  agentCommand?: string;
  sandbox?: string;
  network?: 'open' | 'restricted';
  maxCostUsd?: number;
  /** Cancels the task, and saves its files. */
  signal: AbortSignal;
  onEvent(event: TaskEvent): void;
  onLog(entry: LogEntry): void;
}

export type TryOnceOptions = Omit<RunOnceOptions, 'prompt' | 'base' | 'network'>;
