import type { Id } from '../../adapters/trackers/index.js';
import type { ForgeSubject } from './subject.js';

/** An end state wanted on the forge, so delivering it twice is harmless. */
export type ForgeWrite =
  | { kind: 'comment'; marker: string; body: string }
  | { kind: 'reply'; thread: string; marker: string; body: string }
  | { kind: 'labels'; add: string[]; remove: string[] }
  | { kind: 'reaction'; comment: { id: Id; onLine: boolean }; reaction: 'eyes' | '+1' | 'confused' }
  | { kind: 'link'; url: string; title: string }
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
  /** Writes to one subject are delivered in order. */
  subject: ForgeSubject;
  taskId: string | null;
  write: ForgeWrite;
  /** A write equal to the last one of its topic is dropped. A comment's topic is its marker. */
  topic?: string;
}
