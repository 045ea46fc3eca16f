import type { Migration } from '../columns.js';

/** Both are caches, under digests that include the repository. */
export interface ProofTables {
  /** What the checks did on one set of files, as gzipped JSON. */
  check_observations: { key: string; observation: Buffer; created_at: number };
  /** Tests that were seen to be flaky on a base. */
  flaky_tests: { key: string; seen_at: number };
}

export const createProofTables: Migration = async ({ db, binary }) => {
  await db.schema
    .createTable('check_observations')
    .addColumn('key', 'text', (column) => column.primaryKey())
    .addColumn('created_at', 'bigint', (column) => column.notNull())
    .addColumn('observation', binary, (column) => column.notNull())
    .execute();
  await db.schema
    .createTable('flaky_tests')
    .addColumn('key', 'text', (column) => column.primaryKey())
    .addColumn('seen_at', 'bigint', (column) => column.notNull())
    .execute();
};
