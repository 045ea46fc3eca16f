import { type Kysely, sql } from 'kysely';
import type { Migration } from '../columns.js';

export interface OverviewTables {
  /** Each pull request that we opened, once, however many tasks pushed to it. */
  opened_pulls: {
    repository_id: string;
    number: number;
    agent: string | null;
    model: string | null;
    opened_at: number;
    state: 'open' | 'merged_untouched' | 'merged_after_changes' | 'closed';
    merged_at: number | null;
  };
  /** The notices that a member has read, beyond their `inbox_read_through`. */
  inbox_reads: { member_id: string; item_id: number };
  /** Requests that carried an idempotency key. `answer` is null while one is being served. */
  served_requests: { key: string; digest: string; answer: string | null; at: number };
}

export const createOverviewTables: Migration = async ({ db }) => {
  const lastOutcome = '(select outcome from tasks where item_id = work_items.uid order by id desc limit 1)';
  for (const statement of [
    'alter table work_items add column dismissed_at bigint',
    'alter table work_items add column owner_id text',
    'alter table work_items add column origin_id text',
    'create index work_items_by_change on work_items (updated_at)',
    'create index work_items_by_origin on work_items (origin_id)',
    'create index work_items_by_attention on work_items (state, dismissed_at, id)',
    `update work_items set owner_id = (select owner_id from automation_runs where correlation_id = work_items.key)
      where kind = 'automation_run'`,
    `update work_items set reason = 'answered'
      where kind in ('issue', 'submission') and state = 'done' and ${lastOutcome} = 'answered'`,
    'alter table holds add column dismissed_at bigint',
    'alter table repository_notes add column dismissed_at bigint',
    'alter table tasks add column started_by text',
    'alter table plans add column previous_title text',
    'alter table task_imports add column source text',
    'create table served_requests (key text primary key, digest text not null, answer text, at bigint not null)',
    'create index served_requests_by_time on served_requests (at)',

    'alter table inbox add column path text',
    'create table inbox_reads (member_id text not null, item_id bigint not null, primary key (member_id, item_id))',
    'alter table instance_members add column inbox_read_through bigint not null default 0',
    `update instance_members set inbox_read_through =
      coalesce((select min(id) - 1 from inbox where read_at is null), (select max(id) from inbox), 0)`,
    `insert into inbox_reads select member.id, inbox.id from instance_members member, inbox
      where read_at is not null and inbox.id > inbox_read_through`,
    'drop index inbox_by_read_at',
    'drop index inbox_by_repository_id_read_at',
    'alter table inbox drop column read_at',

    `create table opened_pulls (repository_id text not null, number bigint not null, agent text, model text,
      opened_at bigint not null, state text not null, merged_at bigint, primary key (repository_id, number))`,
    `insert into opened_pulls
      select repository_id, pull_number, agent, model, coalesce(finished_at, created_at), 'open', null
      from tasks where id in (${OPENERS})`,
    // Only the forge knows how each has ended.
    `insert into scheduled_jobs (topic, key, due_at) select 'reconcile', uid, 0 from work_items
      where kind = 'pull_request' and state in ('merged', 'closed') on conflict do nothing`,
  ]) {
    await sql.raw(statement).execute(db);
  }
  await recountPullRequests(db);
};

const OPENERS = `select min(id) from tasks where pull_number is not null and target_pull_number is null
  group by repository_id, pull_number`;

/** The running totals counted a pull request again for each retry. */
async function recountPullRequests(db: Kysely<unknown>): Promise<void> {
  await sql`delete from task_days where measure in ('pull_requests', 'pull_request_ms')`.execute(db);
  const { rows } = await sql
    .raw<{ repository_id: string; day: number; count: number; ms: number }>(
      `select repository_id, finished_at / 86400000 as day, count(*) as count, sum(finished_at - created_at) as ms
        from tasks where finished_at is not null and id in (${OPENERS}) group by 1, 2`,
    )
    .execute(db);
  for (const { repository_id, day, count, ms } of rows) {
    const date = new Date(Number(day) * 86_400_000).toISOString().slice(0, 10);
    await sql`insert into task_days (day, repository_id, measure, amount) values
      (${date}, ${repository_id}, 'pull_requests', ${Number(count)}),
      (${date}, ${repository_id}, 'pull_request_ms', ${Number(ms)})`.execute(db);
  }
}
