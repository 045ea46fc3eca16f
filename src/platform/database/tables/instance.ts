import type { Migration } from '../columns.js';

export interface InstanceTables {
  migrations: { name: string };
  leases: { name: string; holder: string; expires_at: number };
  settings: { key: string; value: string };
}

export const createInstanceTables: Migration = async ({ db }) => {
  await db.schema
    .createTable('leases')
    .addColumn('name', 'text', (column) => column.primaryKey())
    .addColumn('holder', 'text', (column) => column.notNull())
    .addColumn('expires_at', 'bigint', (column) => column.notNull())
    .execute();
  await db.schema
    .createTable('settings')
    .addColumn('key', 'text', (column) => column.primaryKey())
    .addColumn('value', 'text', (column) => column.notNull())
    .execute();
};
