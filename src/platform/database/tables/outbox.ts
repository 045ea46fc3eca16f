import type { Generated } from 'kysely';
import type { Migration } from '../columns.js';

export interface OutboxTables {
  /** Writes that are still to be sent. */
  outbox: {
    id: Generated<number>;
    repository_id: string;
    subject: string;
    task_id: string | null;
    topic: string | null;
    write: string;
    due_at: number;
    failures: number;
    rejections: number;
  };
  /** What was last asked for under each topic, and the comment that holds it. */
  outbox_topics: {
    repository_id: string;
    subject: string;
    topic: string;
    digest: string;
    /** As JSON, since trackers differ in the type of their ids. */
    comment_id: string | null;
    updated_at: number;
  };
}

export const createOutboxTables: Migration = async ({ db, countedTable }) => {
  await countedTable('outbox')
    .addColumn('repository_id', 'text', (column) => column.notNull())
    .addColumn('number', 'integer', (column) => column.notNull())
    .addColumn('task_id', 'text')
    .addColumn('topic', 'text')
    .addColumn('write', 'text', (column) => column.notNull())
    .addColumn('due_at', 'bigint', (column) => column.notNull())
    .addColumn('failures', 'integer', (column) => column.notNull())
    .addColumn('rejections', 'integer', (column) => column.notNull())
    .execute();
  await db.schema.createIndex('outbox_by_issue').on('outbox').columns(['repository_id', 'number', 'id']).execute();
  await db.schema
    .createTable('outbox_topics')
    .addColumn('repository_id', 'text', (column) => column.notNull())
    .addColumn('number', 'integer', (column) => column.notNull())
    .addColumn('topic', 'text', (column) => column.notNull())
    .addColumn('digest', 'text', (column) => column.notNull())
    .addColumn('comment_id', 'bigint')
    .addPrimaryKeyConstraint('outbox_topics_key', ['repository_id', 'number', 'topic'])
    .execute();
};
