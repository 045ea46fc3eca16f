import type { Migration } from '../columns.js';

export interface PullsTables {
  /** What `/switch` chose. */
  pull_models: { repository_id: string; number: number; agent: string; model: string | null };
  /** The one task that each signed order was spent on. */
  spent_orders: { nonce: string; task_id: string };
}

export const createPullsTables: Migration = async ({ db }) => {
  const pullTable = (name: string) =>
    db.schema
      .createTable(name)
      .addColumn('repository_id', 'text', (column) => column.notNull())
      .addColumn('number', 'integer', (column) => column.notNull());

  await pullTable('pull_events')
    .addColumn('event', 'text', (column) => column.notNull())
    .addColumn('taken_from', 'text')
    .addColumn('at', 'bigint', (column) => column.notNull())
    .addPrimaryKeyConstraint('pull_events_key', ['repository_id', 'number', 'event'])
    .execute();
  await pullTable('pull_models')
    .addColumn('agent', 'text', (column) => column.notNull())
    .addColumn('model', 'text')
    .addPrimaryKeyConstraint('pull_models_key', ['repository_id', 'number'])
    .execute();
  await db.schema
    .createTable('spent_orders')
    .addColumn('nonce', 'text', (column) => column.primaryKey())
    .addColumn('task_id', 'text', (column) => column.notNull())
    .execute();
};
