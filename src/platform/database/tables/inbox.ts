import type { Generated } from 'kysely';
import type { InboxItem } from '../../../contract/index.js';
import type { Migration } from '../columns.js';

export interface InboxTables {
  inbox: {
    id: Generated<number>;
    key: string;
    at: number;
    severity: InboxItem['severity'];
    title: string;
    body: string;
    task_id: string | null;
    repository_id: string | null;
    terminal_reason: string | null;
    /** Its subject's page, where that is not its task's or its repository's. */
    path: string | null;
  };
}

export const createInboxTables: Migration = async ({ db, countedTable }) => {
  await countedTable('inbox')
    .addColumn('key', 'text', (column) => column.notNull().unique())
    .addColumn('at', 'bigint', (column) => column.notNull())
    .addColumn('severity', 'text', (column) => column.notNull())
    .addColumn('title', 'text', (column) => column.notNull())
    .addColumn('body', 'text', (column) => column.notNull())
    .addColumn('task_id', 'text')
    .addColumn('repository_id', 'text')
    .addColumn('terminal_reason', 'text')
    .addColumn('read_at', 'bigint')
    .execute();
  for (const columns of [['read_at'], ['repository_id'], ['repository_id', 'read_at']]) {
    const index = db.schema.createIndex(`inbox_by_${columns.join('_')}`).on('inbox');
    await index.columns([...columns, 'id']).execute();
  }
};
