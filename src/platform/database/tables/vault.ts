import type { Migration } from '../columns.js';

export interface VaultTables {
  vault: { domain: string; key: string; sealed: Buffer; blob_id: string | null };
  /** One row: where the root key came from, and a value that only that key opens. */
  vault_root: { source: string; proof: Buffer };
}

export const createVaultTables: Migration = async ({ db, binary }) => {
  await db.schema
    .createTable('vault')
    .addColumn('domain', 'text', (column) => column.notNull())
    .addColumn('key', 'text', (column) => column.notNull())
    .addColumn('sealed', binary, (column) => column.notNull())
    .addPrimaryKeyConstraint('vault_primary_key', ['domain', 'key'])
    .execute();
  await db.schema
    .createTable('vault_root')
    .addColumn('source', 'text', (column) => column.primaryKey())
    .addColumn('proof', binary, (column) => column.notNull())
    .execute();
};
