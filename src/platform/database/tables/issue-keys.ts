import { sql } from 'kysely';
import type { Migration } from '../columns.js';

const PULL_NUMBERS = `select repository_id, pull_number from tasks where pull_number is not null
  union select repository_id, target_pull_number from tasks where target_pull_number is not null
  union select repository_id, number from pull_events`;
const SUBJECT = `case when (repository_id, number) in (${PULL_NUMBERS}) then 'pull:' else 'issue:' end || number`;

/** Issues get string keys, and no longer share their numbers with pull requests. */
export const addIssueKeys: Migration = async ({ db }) => {
  const run = async (...statements: string[]) => {
    for (const statement of statements) await sql.raw(statement).execute(db);
  };
  /** For a table whose primary key changes, which SQLite cannot alter. */
  const rebuild = (table: string, columns: string, rows: string) =>
    run(
      `alter table ${table} rename to replaced`,
      `create table ${table} (repository_id text not null, ${columns})`,
      `insert into ${table} select repository_id, ${rows} from replaced`,
      'drop table replaced',
    );

  await run(
    'alter table repositories add column tracker text',
    'alter table repositories add column tracker_project text',
    'alter table tasks add column issue_key text',
    'update tasks set issue_key = cast(issue_number as text) where target_pull_number is null',
    'drop index tasks_by_repository_id_issue_number',
    'create index tasks_by_issue_key on tasks (repository_id, issue_key)',
    'drop index imported_issues_owed',
  );
  for (const table of ['plan_issues', 'imported_issues']) {
    await run(
      `alter table ${table} add column issue_key text`,
      `update ${table} set issue_key = cast(number as text)`,
      `alter table ${table} drop column number`,
    );
  }
  await run(
    'create index imported_issues_pending on imported_issues (repository_id, issue_key, refused)',
    "alter table outbox add column subject text not null default ''",
    `update outbox set subject = ${SUBJECT}`,
    'drop index outbox_by_issue',
    'alter table outbox drop column number',
    'create index outbox_by_subject on outbox (repository_id, subject, id)',
  );
  await rebuild(
    'outbox_topics',
    `subject text not null, topic text not null, digest text not null, comment_id text, updated_at bigint not null,
      primary key (repository_id, subject, topic)`,
    `${SUBJECT}, topic, digest, cast(comment_id as text), ${Date.now()}`,
  );
  await rebuild(
    'label_applications',
    `issue_key text not null, event_id text not null, applied_at bigint not null, verdict text not null,
      primary key (repository_id, issue_key, event_id)`,
    'cast(number as text), event_id, applied_at, verdict',
  );
  await rebuild(
    'seen_issues',
    `subject text not null, fingerprint text not null, first_seen_at bigint not null, settled integer not null,
      primary key (repository_id, subject)`,
    `${SUBJECT}, fingerprint, first_seen_at, settled`,
  );
};
