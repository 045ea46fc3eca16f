import { randomUUID } from 'node:crypto';
import { type Generated, sql } from 'kysely';
import type { Migration } from '../columns.js';

interface Revision {
  instance_id: string;
  profile_id: string;
  revision: number;
}

export interface ExtensionsTables {
  /** One row. */
  extension_instance_identity: { id: string };
  extension_profiles: {
    id: string;
    revision: number;
    enabled: number;
    created_at: number;
    deleted_at: number | null;
    deleted_by: string | null;
    /** What the write that fences a selection or a launch changes. */
    used_at: number | null;
  };
  extension_profile_revisions: Revision & { definition: string; actor_id: string; saved_at: number };
  extension_skill_bundles: { id: string; summary: string; contents: string; created_at: number };
  /** What a task asked for. The authority to use it is sealed in the vault. */
  extension_task_selections: Revision & { task_id: string };
  extension_run_grants: Revision & {
    id: string;
    task_id: string;
    token_hash: string;
    /** The names of the servers that it may call. */
    servers: string;
    network: string;
    active: number;
    expires_at: number;
    requests: Generated<number>;
    request_bytes: Generated<number>;
    /** With what open requests have reserved. */
    response_bytes: Generated<number>;
    connections: Generated<number>;
    resolutions: Generated<number>;
    denials: Generated<number>;
    denied_hosts: Generated<string>;
  };
}

export const createExtensionsTables: Migration = async ({ db }) => {
  const withRevision = (table: string) =>
    db.schema
      .createTable(table)
      .addColumn('instance_id', 'text', (column) => column.notNull())
      .addColumn('profile_id', 'text', (column) => column.notNull())
      .addColumn('revision', 'integer', (column) => column.notNull());

  await db.schema
    .createTable('extension_instance_identity')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .execute();
  await sql`insert into extension_instance_identity (id) values (${randomUUID()})`.execute(db);
  await db.schema
    .createTable('extension_profiles')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('revision', 'integer', (column) => column.notNull())
    .addColumn('enabled', 'integer', (column) => column.notNull())
    .addColumn('created_at', 'bigint', (column) => column.notNull())
    .addColumn('deleted_at', 'bigint')
    .addColumn('deleted_by', 'text')
    .addColumn('used_at', 'bigint')
    .execute();
  await withRevision('extension_profile_revisions')
    .addColumn('definition', 'text', (column) => column.notNull())
    .addColumn('actor_id', 'text', (column) => column.notNull())
    .addColumn('saved_at', 'bigint', (column) => column.notNull())
    .addPrimaryKeyConstraint('extension_profile_revisions_key', ['profile_id', 'revision'])
    .execute();
  await db.schema
    .createTable('extension_skill_bundles')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('summary', 'text', (column) => column.notNull())
    .addColumn('contents', 'text', (column) => column.notNull())
    .addColumn('created_at', 'bigint', (column) => column.notNull())
    .execute();
  await withRevision('extension_task_selections')
    .addColumn('task_id', 'text', (column) => column.primaryKey())
    .execute();

  let grants = withRevision('extension_run_grants')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('task_id', 'text', (column) => column.notNull())
    .addColumn('token_hash', 'text', (column) => column.notNull())
    .addColumn('servers', 'text', (column) => column.notNull())
    .addColumn('network', 'text', (column) => column.notNull())
    .addColumn('active', 'integer', (column) => column.notNull())
    .addColumn('expires_at', 'bigint', (column) => column.notNull())
    .addColumn('denied_hosts', 'text', (column) => column.notNull().defaultTo('[]'));
  for (const counter of ['requests', 'request_bytes', 'response_bytes', 'connections', 'resolutions', 'denials']) {
    grants = grants.addColumn(counter, 'integer', (column) => column.notNull().defaultTo(0));
  }
  await grants.execute();
};
