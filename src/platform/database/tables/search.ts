import { type Generated, sql } from 'kysely';
import type { Migration } from '../columns.js';

export interface SearchTables {
  /** Each repository's index. */
  search_indexes: {
    id: Generated<number>;
    repository_id: string;
    /** What the last finished pass read. */
    branch: string | null;
    commit_id: string | null;
    /** That commit and the rules that it was read by; null while the files may differ from it. */
    version: string | null;
    skipped: number;
    indexed_at: number | null;
    error: string | null;
    /** The next pass reads every file again. */
    rebuild: number;
    /** The pass that began last. No other can write. */
    holder: string | null;
  };
  search_files: {
    id: Generated<number>;
    index_id: number;
    path: string;
    /** The content that was read, and the rules that it was read by. */
    version: string;
    /** 0 for a binary or generated file, which is listed so that it is not read again. */
    searchable: number;
    /** The names that it declares, separated by spaces. */
    symbols: string;
  };
}

/** `search_text` differs between the databases, so it has no type here: `search/postings.ts` alone uses it. */
export const createSearchTables: Migration = async ({ db, countedTable, binary }) => {
  await countedTable('search_indexes')
    .addColumn('repository_id', 'text', (column) => column.notNull().unique())
    .addColumn('branch', 'text')
    .addColumn('commit_id', 'text')
    .addColumn('version', 'text')
    .addColumn('skipped', 'integer', (column) => column.notNull())
    .addColumn('indexed_at', 'bigint')
    .addColumn('error', 'text')
    .addColumn('failures', 'integer', (column) => column.notNull())
    .addColumn('due_at', 'bigint', (column) => column.notNull())
    .addColumn('requested', 'integer', (column) => column.notNull())
    .addColumn('rebuild', 'integer', (column) => column.notNull())
    .addColumn('holder', 'text')
    .addColumn('lease_until', 'bigint', (column) => column.notNull())
    .execute();
  await countedTable('search_files')
    .addColumn('index_id', 'bigint', (column) => column.notNull())
    .addColumn('path', 'text', (column) => column.notNull())
    .addColumn('version', 'text', (column) => column.notNull())
    .addColumn('searchable', 'integer', (column) => column.notNull())
    .addColumn('symbols', 'text', (column) => column.notNull())
    .execute();
  await db.schema.createIndex('search_files_by_index').on('search_files').columns(['index_id', 'searchable']).execute();

  if (binary === 'blob') {
    await sql`create virtual table search_text
      using fts5(tokens, content='', contentless_delete=1, detail=none, tokenize='ascii')`.execute(db);
  } else {
    await sql`create table search_text (rowid bigint primary key, tokens tsvector not null)`.execute(db);
    // Each of a search's many look-ups would read the whole list of pending entries.
    await sql`create index search_text_by_token on search_text using gin (tokens) with (fastupdate = off)`.execute(db);
  }
};
