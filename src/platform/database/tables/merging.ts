import type { Migration } from '../columns.js';

export interface MergingTables {
  /** A race's winner, which never changes, or nulls. `report` is Markdown: the standings, or why nobody won. */
  race_results: { race_id: string; task_id: string | null; branch: string | null; report: string };
}

export const createMergingTables: Migration = async ({ db }) => {
  await db.schema
    .createTable('agenda')
    .addColumn('topic', 'text', (column) => column.notNull())
    .addColumn('repository_id', 'text', (column) => column.notNull())
    .addColumn('subject', 'text', (column) => column.notNull())
    .addColumn('revision', 'integer', (column) => column.notNull())
    .addColumn('due_at', 'bigint', (column) => column.notNull())
    .addColumn('looks', 'integer', (column) => column.notNull())
    .addPrimaryKeyConstraint('agenda_key', ['topic', 'repository_id', 'subject'])
    .execute();
  await db.schema
    .createTable('race_results')
    .addColumn('race_id', 'text', (column) => column.primaryKey())
    .addColumn('task_id', 'text')
    .addColumn('branch', 'text')
    .addColumn('report', 'text', (column) => column.notNull())
    .execute();
};
