import type { InboxItem } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';

export interface Notice extends Pick<InboxItem, 'severity' | 'title' | 'body'> {
  /** A second notice with the same key is dropped. */
  key: string;
  taskId?: string;
  repositoryId?: string;
  terminalReason?: string | null;
}

export interface Inbox {
  add(db: Database, notice: Notice): Promise<void>;
  /** Newest first. With `repositoryIds`, notices about the instance itself are left out too. */
  list(filter: {
    unreadOnly?: boolean;
    repositoryIds?: string[];
    before?: number;
    limit: number;
  }): Promise<InboxItem[]>;
  /** Without ids, all of them. */
  markRead(ids?: number[], repositoryIds?: string[]): Promise<void>;
}
