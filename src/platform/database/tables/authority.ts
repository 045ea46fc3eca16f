import type { Migration } from '../columns.js';

export interface AuthorityTables {
  /** What a credential ends with: the id of an API token, or of a member who must stay an administrator. */
  credential_sources: { credential_id: string; source_id: string };
}

export const createCredentialSources: Migration = async ({ db }) => {
  await db.schema
    .createTable('credential_sources')
    .addColumn('credential_id', 'text', (column) => column.notNull())
    .addColumn('source_id', 'text', (column) => column.notNull())
    .addPrimaryKeyConstraint('credential_sources_primary_key', ['credential_id', 'source_id'])
    .execute();
};
