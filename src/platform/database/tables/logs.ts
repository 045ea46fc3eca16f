import type { Generated } from 'kysely';
import type { Migration } from '../columns.js';

export interface LogsTables {
  log_chunks: {
    id: Generated<number>;
    task_id: string;
    created_at: number;
    bytes: number;
    /** 1 on the chunk that ends a log at its size limit. */
    cut: number;
    /** A JSON array of log entries. */
    entries: string;
  };
}

export const createLogsTables: Migration = async ({ db, countedTable }) => {
  await countedTable('log_chunks')
    .addColumn('task_id', 'text', (column) => column.notNull())
    .addColumn('created_at', 'bigint', (column) => column.notNull())
    .addColumn('bytes', 'integer', (column) => column.notNull())
    .addColumn('cut', 'integer', (column) => column.notNull())
    .addColumn('entries', 'text', (column) => column.notNull())
    .execute();
  await db.schema.createIndex('log_chunks_by_task').on('log_chunks').columns(['task_id', 'id']).execute();
};
