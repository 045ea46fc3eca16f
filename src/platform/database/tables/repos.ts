import { sql } from 'kysely';
import type { Migration } from '../columns.js';

export interface ReposTables {
  repositories: {
    id: string;
    forge: string;
    name: string;
    /** The name as it is compared: in lower case, unless it is a path. */
    name_key: string;
    source: string;
    /** Both are null where the issues are the forge's own. */
    tracker: string | null;
    tracker_project: string | null;
    /** Whose requests count there, as JSON. */
    tracker_allowed: string | null;
    watched: number;
    /** Unlike one that only `pullwright run` has used, a removed repository takes no work from the service. */
    removed: number;
    image: string | null;
    port_forwards: string;
    allowed_hosts: string;
    /** An agent and a model, as JSON. */
    default_agent: string | null;
    added_at: number;
  };
}

export const createReposTables: Migration = async ({ db }) => {
  await db.schema
    .createTable('repositories')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('forge', 'text', (column) => column.notNull())
    .addColumn('name', 'text', (column) => column.notNull())
    .addColumn('name_key', 'text', (column) => column.notNull())
    .addColumn('source', 'text', (column) => column.notNull())
    .addColumn('watched', 'integer', (column) => column.notNull())
    .addColumn('image', 'text')
    .addColumn('port_forwards', 'text', (column) => column.notNull())
    .addColumn('allowed_hosts', 'text', (column) => column.notNull())
    .addColumn('added_at', 'bigint', (column) => column.notNull())
    .addUniqueConstraint('repositories_address', ['forge', 'name_key'])
    .execute();
};

/** An unwatched repository was removed if it has a task that did not come from `pullwright run`. */
export const markRemovedRepositories: Migration = async ({ db }) => {
  await db.schema
    .alterTable('repositories')
    .addColumn('removed', 'integer', (column) => column.notNull().defaultTo(0))
    .execute();
  await sql`update repositories set removed = 1 where watched = 0 and id in (
    select repository_id from tasks
    where correlation_id not in (select correlation_id from tasks where reserved_for is not null)
  )`.execute(db);
};

export const addTrackerAllowed: Migration = async ({ db }) => {
  await db.schema.alterTable('repositories').addColumn('tracker_allowed', 'text').execute();
};
