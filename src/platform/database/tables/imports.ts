import type { Generated } from 'kysely';
import type { Migration } from '../columns.js';

export interface ImportsTables {
  /** A list, as it was read. Its id is a digest of it, so the same list is the same import. */
  task_imports: {
    id: string;
    repository_id: string;
    format: string;
    /** Titles, bodies and notes. Null until the agent has drafted them. */
    list: string | null;
    task_id: string | null;
    /** The text that it was read from, so that it can be read in another way. */
    source: string | null;
  };
  /** Every issue that any import was approved to create. One without a key or a refusal is pending. */
  imported_issues: {
    id: Generated<number>;
    repository_id: string;
    /** A digest of its title and body. */
    fingerprint: string;
    draft: string;
    approved_at: number;
    refused: number;
    error: string | null;
    issue_key: string | null;
    url: string | null;
  };
}

export const createImportsTables: Migration = async ({ db, countedTable }) => {
  await db.schema
    .createTable('task_imports')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('repository_id', 'text', (column) => column.notNull())
    .addColumn('format', 'text', (column) => column.notNull())
    .addColumn('list', 'text')
    .addColumn('task_id', 'text')
    .execute();
  await countedTable('imported_issues')
    .addColumn('repository_id', 'text', (column) => column.notNull())
    .addColumn('fingerprint', 'text', (column) => column.notNull())
    .addColumn('draft', 'text', (column) => column.notNull())
    .addColumn('approved_at', 'bigint', (column) => column.notNull())
    .addColumn('due_at', 'bigint', (column) => column.notNull())
    .addColumn('failures', 'integer', (column) => column.notNull())
    .addColumn('refused', 'integer', (column) => column.notNull())
    .addColumn('error', 'text')
    .addColumn('number', 'integer')
    .addColumn('url', 'text')
    .addUniqueConstraint('imported_issues_once', ['repository_id', 'fingerprint'])
    .execute();
  await db.schema.createIndex('imported_issues_owed').on('imported_issues').columns(['number', 'refused']).execute();
};
