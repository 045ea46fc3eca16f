import { sql } from 'kysely';
import type { Migration } from '../columns.js';

export interface SchedulerTables {
  scheduled_jobs: {
    topic: string;
    key: string;
    due_at: number;
    /** Counts up when the job is asked for again, so that a run which began earlier does not remove it. */
    revision: number;
    /** Both count from the last time that it was asked for; `failures` only those in a row. */
    runs: number;
    failures: number;
    /** The signal that makes it due before its time. */
    signal: string | null;
    lease_id: string | null;
    /** The end of the lease, or of a pause that the other side asked for. */
    locked_until: number;
  };
}

/** Takes over what each feature kept in columns of its own. */
export const createSchedulerTables: Migration = async ({ db }) => {
  await sql`create table scheduled_jobs (
    topic text not null, key text not null, due_at bigint not null, revision integer not null default 0,
    runs integer not null default 0, failures integer not null default 0, signal text, lease_id text,
    locked_until bigint not null default 0, primary key (topic, key)
  )`.execute(db);
  await sql`create index scheduled_jobs_by_time on scheduled_jobs (topic, due_at)`.execute(db);

  const carried = [
    "select 'auto-merge', repository_id || ' ' || subject, due_at from agenda where topic = 'auto-merge'",
    "select 'issue-delivery', repository_id || ' ' || number, due_at from deliveries where number > 0",
    "select distinct 'outbox', repository_id, 0 from outbox",
    "select distinct 'import-issues', repository_id, 0 from imported_issues where number is null and refused = 0",
    "select 'inbox-webhook', '', retry_at from inbox_webhook",
  ];
  for (const rows of carried) await sql.raw(`insert into scheduled_jobs (topic, key, due_at) ${rows}`).execute(db);

  for (const table of ['agenda', 'deliveries']) await db.schema.dropTable(table).execute();
  for (const index of ['plans_by_status', 'automation_runs_by_due']) await db.schema.dropIndex(index).execute();
  const dropped = {
    plans: ['look_at'],
    imported_issues: ['due_at', 'failures'],
    inbox_webhook: ['failures', 'retry_at'],
    search_indexes: ['failures', 'due_at', 'requested', 'lease_until'],
  };
  for (const [table, columns] of Object.entries(dropped)) {
    for (const column of columns) await db.schema.alterTable(table).dropColumn(column).execute();
  }
};
