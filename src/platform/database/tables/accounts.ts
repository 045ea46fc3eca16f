import type { Migration } from '../columns.js';

export interface AccountsTables {
  /** `settings` is JSON and holds no secret: those are in the vault, under the id. */
  agent_accounts: { id: string; position: number; settings: string };
}

export const createAccountsTables: Migration = async ({ db }) => {
  await db.schema
    .createTable('agent_accounts')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('position', 'integer', (column) => column.notNull())
    .addColumn('settings', 'text', (column) => column.notNull())
    .execute();
};
