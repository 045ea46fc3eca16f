import type { Migration } from '../columns.js';

export interface IntakeTables {
  /** Each application of a trigger label that was seen, and what came of it. */
  label_applications: {
    repository_id: string;
    issue_key: string;
    event_id: string;
    applied_at: number;
    /** `held` is older than the repository's watch; a backfill makes it `wanted`. The others are final. */
    verdict: 'held' | 'wanted' | 'started' | 'explained' | 'refused' | 'redundant';
  };
  /** How each labelled issue and watched pull request looked when it was last examined. */
  seen_issues: { repository_id: string; subject: string; fingerprint: string; first_seen_at: number; settled: number };
}

export const createIntakeTables: Migration = async ({ db }) => {
  const issueTable = (name: string) =>
    db.schema
      .createTable(name)
      .addColumn('repository_id', 'text', (column) => column.notNull())
      .addColumn('number', 'integer', (column) => column.notNull());

  await issueTable('label_applications')
    .addColumn('event_id', 'text', (column) => column.notNull())
    .addColumn('applied_at', 'bigint', (column) => column.notNull())
    .addColumn('verdict', 'text', (column) => column.notNull())
    .addPrimaryKeyConstraint('label_applications_key', ['repository_id', 'number', 'event_id'])
    .execute();
  await issueTable('seen_issues')
    .addColumn('fingerprint', 'text', (column) => column.notNull())
    .addColumn('first_seen_at', 'bigint', (column) => column.notNull())
    .addColumn('settled', 'integer', (column) => column.notNull())
    .addPrimaryKeyConstraint('seen_issues_key', ['repository_id', 'number'])
    .execute();
  await issueTable('deliveries')
    .addColumn('revision', 'integer', (column) => column.notNull())
    .addColumn('due_at', 'bigint', (column) => column.notNull())
    .addColumn('failures', 'integer', (column) => column.notNull())
    .addPrimaryKeyConstraint('deliveries_key', ['repository_id', 'number'])
    .execute();
};
