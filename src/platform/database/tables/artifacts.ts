import { type Generated, sql } from 'kysely';
import type { Artifact } from '../../../contract/index.js';
import type { Migration } from '../columns.js';

export interface ArtifactsTables {
  /** Large values of the vault, each under a key of its own, which is the value of its `vault` row. */
  blobs: { id: string; sealed: Buffer; created_at: number };
  /** The content is in the vault. */
  artifacts: {
    id: Generated<number>;
    task_id: string;
    source: Artifact['source'];
    name: string;
    bytes: number;
    created_at: number;
  };
}

export const createArtifactsTables: Migration = async ({ db, binary, countedTable }) => {
  await sql`create table blobs (id text primary key, created_at bigint not null, sealed ${sql.raw(binary)} not null)`.execute(
    db,
  );
  await db.schema.alterTable('vault').addColumn('blob_id', 'text').execute();
  await countedTable('artifacts')
    .addColumn('task_id', 'text', (column) => column.notNull())
    .addColumn('source', 'text', (column) => column.notNull())
    .addColumn('name', 'text', (column) => column.notNull())
    .addColumn('bytes', 'bigint', (column) => column.notNull())
    .addColumn('created_at', 'bigint', (column) => column.notNull())
    .addUniqueConstraint('artifacts_once', ['task_id', 'source', 'name'])
    .execute();
};
