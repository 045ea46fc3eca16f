import { type Selectable, sql } from 'kysely';
import { type InboxItem, OWNER_ID } from '../../contract/index.js';
import { type Database, endOfFeed, inTransaction, orNone, type Tables } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { Inbox, InboxReader } from './types.js';

interface InboxParts {
  db: Database;
  redactor: Redactor;
  /** Called with the transaction of each new notice. */
  onNotice(trx: Database): Promise<void>;
}

export function createInbox({ db, redactor, onNotice }: InboxParts): Inbox {
  function unread(memberId: string) {
    return sql<boolean>`(inbox.id > (select inbox_read_through from instance_members where id = ${memberId})
    and not exists (select 1 from inbox_reads where member_id = ${memberId} and item_id = inbox.id))`;
  }
  function visible({ repositoryIds }: InboxReader) {
    const all = db.selectFrom('inbox');
    return repositoryIds ? all.where('repository_id', 'in', orNone(repositoryIds)) : all;
  }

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
          path: notice.path,
        })
        .onConflict((conflict) => conflict.column('key').doNothing())
        .returning(sql<number>`(select count(*) from inbox_webhook)`.as('webhooks'))
        .executeTakeFirst();
      if (added?.webhooks) await onNotice(trx);
    },

    async list({ memberId = OWNER_ID, unreadOnly, before, limit, ...reader }) {
      let query = visible(reader).selectAll().select(unread(memberId).as('unread')).orderBy('id', 'desc').limit(limit);
      if (unreadOnly) query = query.where(unread(memberId));
      if (before !== undefined) query = query.where('id', '<', before);
      return (await query.execute()).map((row) => ({ ...toInboxItem(row), read: !row.unread }));
    },

    async countUnread({ memberId = OWNER_ID, ...reader }) {
      const counted = visible(reader)
        .where(unread(memberId))
        .select(({ fn }) => fn.countAll().as('items'));
      return Number((await counted.executeTakeFirstOrThrow()).items);
    },

    markRead: (member_id, ids) =>
      inTransaction(db, async (trx) => {
        const last = await endOfFeed(trx, 'inbox');
        if (!ids) {
          await trx
            .updateTable('instance_members')
            .set({ inbox_read_through: last })
            .where('id', '=', member_id)
            .execute();
          await trx.deleteFrom('inbox_reads').where('member_id', '=', member_id).execute();
        }
        const rows = ids?.filter((id) => id <= last).map((item_id) => ({ member_id, item_id })) ?? [];
        if (rows.length > 0)
          await trx
            .insertInto('inbox_reads')
            .values(rows)
            .onConflict((conflict) => conflict.doNothing())
            .execute();
      }),
  };
}

function pathOf({ path, task_id, repository_id }: Selectable<Tables['inbox']>): string {
  if (path) return path;
  if (task_id) return `/tasks/${task_id}`;
  return repository_id ? `/repositories/${repository_id}` : '/settings/health';
}

/** As it is when it is new. */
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
    path: pathOf(row),
    read: false,
  };
}
