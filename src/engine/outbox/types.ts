import type { Database } from '../../platform/database/index.js';

/** An end state wanted on the forge, so delivering it twice is harmless. */
export type ForgeWrite =
  | { kind: 'comment'; marker: string; body: string }
  | { kind: 'labels'; add: string[]; remove: string[] }
  | { kind: 'reaction'; comment: { id: number; onLine: boolean }; reaction: 'eyes' | '+1' | 'confused' }
  | { kind: 'request_review'; login: string }
  | {
      kind: 'commit_status';
      commit: string;
      context: string;
      state: 'pending' | 'success' | 'failure';
      description: string;
      url?: string;
    };

export interface Obligation {
  repositoryId: string;
  /** The issue or pull request. Writes to one are delivered in order. */
  number: number;
  taskId: string | null;
  write: ForgeWrite;
  /** A write equal to the last one of its topic is dropped. A comment's topic is its marker. */
  topic?: string;
}

export interface Outbox {
  /** Pass the transaction of the state change that causes it. Delivery starts by itself soon after the commit. */
  add(trx: Database, obligation: Obligation): Promise<void>;
  /** Tries everything that is due, once. */
  flush(): Promise<void>;
  start(): void;
  stop(): Promise<void>;
}
