import { type Selectable, sql } from 'kysely';
import type { InboxItem } from '../../contract/index.js';
import type { Database, Tables } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { Inbox } from './types.js';

interface InboxParts {
  db: Database;
  redactor: Redactor;
  /** Called with the transaction of each new notice. */
  onNotice(trx: Database): Promise<void>;
}

export function createInbox({ db, redactor, onNotice }: InboxParts): Inbox {
  return {
    async add(trx, notice) {
      const added = await trx
        .insertInto('inbox')
        .values({
          key: notice.key,
          at: Date.now(),
          severity: notice.severity,
          title: redactor.redact(notice.title),
          body: redactor.redact(notice.body),
          task_id: notice.taskId,
          repository_id: notice.repositoryId,
          terminal_reason: notice.terminalReason,
        })
        .onConflict((conflict) => conflict.column('key').doNothing())
        .returning(sql<number>`(select count(*) from inbox_webhook)`.as('webhooks'))
        .executeTakeFirst();
      if (added?.webhooks) await onNotice(trx);
    },

    async list({ unreadOnly, repositoryIds, before, limit }) {
      if (repositoryIds?.length === 0) return [];
      let query = db.selectFrom('inbox').selectAll().orderBy('id', 'desc').limit(limit);
      if (unreadOnly) query = query.where('read_at', 'is', null);
      if (repositoryIds) query = query.where('repository_id', 'in', repositoryIds);
      if (before !== undefined) query = query.where('id', '<', before);
      return (await query.execute()).map(toInboxItem);
    },

    async markRead(ids, repositoryIds) {
      if (ids?.length === 0 || repositoryIds?.length === 0) return;
      let update = db.updateTable('inbox').set({ read_at: Date.now() }).where('read_at', 'is', null);
      if (ids) update = update.where('id', 'in', ids);
      if (repositoryIds) update = update.where('repository_id', 'in', repositoryIds);
      await update.execute();
    },
  };
}

export function toInboxItem(row: Selectable<Tables['inbox']>): InboxItem {
  return {
    id: row.id,
    at: new Date(row.at).toISOString(),
    severity: row.severity,
    title: row.title,
    body: row.body,
    taskId: row.task_id,
    repositoryId: row.repository_id,
    terminalReason: row.terminal_reason,
    read: row.read_at !== null,
  };
}
