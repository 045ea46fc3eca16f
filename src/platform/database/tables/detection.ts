import type { Migration } from '../columns.js';

export interface DetectionTables {
  /** What worked-out setup and checks did on a base, as JSON. A cache. */
  check_trials: {
    key: string;
    repository_id: string;
    task_id: string;
    digest: string;
    trial: string;
    created_at: number;
    expires_at: number | null;
  };
  /** The worked-out commands that a maintainer has accepted, by their digest. */
  accepted_checks: { repository_id: string; digest: string };
}

export const createDetectionTables: Migration = async ({ db }) => {
  await db.schema
    .createTable('check_trials')
    .addColumn('key', 'text', (column) => column.primaryKey())
    .addColumn('repository_id', 'text', (column) => column.notNull())
    .addColumn('task_id', 'text', (column) => column.notNull())
    .addColumn('digest', 'text', (column) => column.notNull())
    .addColumn('trial', 'text', (column) => column.notNull())
    .addColumn('created_at', 'bigint', (column) => column.notNull())
    .addColumn('expires_at', 'bigint')
    .execute();
  await db.schema
    .createTable('accepted_checks')
    .addColumn('repository_id', 'text', (column) => column.primaryKey())
    .addColumn('digest', 'text', (column) => column.notNull())
    .execute();
};
