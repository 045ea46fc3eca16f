import type { InboxItem } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';

export interface Notice extends Pick<InboxItem, 'severity' | 'title' | 'body'> {
  /** A second notice with the same key is dropped. */
  key: string;
  taskId?: string;
  repositoryId?: string;
  terminalReason?: string | null;
  /** Its subject's page, where that is not its task's or its repository's. */
  path?: string;
}

export interface InboxReader {
  /** Default: the owner. */
  memberId?: string;
  /** With these, notices about the instance itself are left out too. */
  repositoryIds?: string[];
}

export interface Inbox {
  add(db: Database, notice: Notice): Promise<void>;
  /** Newest first. */
  list(filter: InboxReader & { unreadOnly?: boolean; before?: number; limit: number }): Promise<InboxItem[]>;
  countUnread(reader: InboxReader): Promise<number>;
  /** Without ids, all of them. */
  markRead(memberId: string, ids?: number[]): Promise<void>;
}
