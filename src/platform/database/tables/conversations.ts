import { type Generated, sql } from 'kysely';
import type { Migration } from '../columns.js';

export interface ConversationsTables {
  /** What people told a piece of work after it was asked for, and what its agent asked them. */
  task_messages: {
    id: Generated<number>;
    item_id: string;
    work_id: string;
    task_id: string;
    /** The same for one message to several tasks. */
    key: string;
    from_agent: number;
    remark: string;
    /** Whether an agent has been started with it. */
    heard: number;
  };
  /** Each comment, failed commit and moved base that was decided on, so that none is taken twice. */
  decided_events: {
    repository_id: string;
    subject: string;
    event: string;
    /** The login whose request was acted on or answered; null for anything else. */
    taken_from: string | null;
    at: number;
  };
  intake_cursors: {
    repository_id: string;
    /** An earlier release did not read mentions, so those from before the upgrade were not meant for this one. */
    listens_since: number;
    /** The newest change to an issue that a poll has dealt with, by the tracker's clock. */
    changed_through: number;
  };
  repository_notes: {
    id: Generated<number>;
    repository_id: string;
    state: 'active' | 'proposed';
    text: string;
    paths: string;
    author: string;
    url: string | null;
    /** The task whose agent proposed it. */
    task_id: string | null;
    revision: number;
    dismissed_at: number | null;
    created_at: number;
  };
}

export const createConversationsTables: Migration = async ({ db, countedTable }) => {
  let messages = countedTable('task_messages');
  for (const name of ['item_id', 'work_id', 'task_id', 'key', 'remark']) {
    messages = messages.addColumn(name, 'text', (column) => column.notNull());
  }
  for (const name of ['from_agent', 'heard'])
    messages = messages.addColumn(name, 'integer', (column) => column.notNull());
  await messages.execute();

  let notes = countedTable('repository_notes').addColumn('url', 'text').addColumn('task_id', 'text');
  for (const name of ['repository_id', 'state', 'text', 'paths', 'author']) {
    notes = notes.addColumn(name, 'text', (column) => column.notNull());
  }
  for (const name of ['revision', 'created_at']) notes = notes.addColumn(name, 'bigint', (column) => column.notNull());
  await notes.execute();

  for (const statement of [
    'create index task_messages_by_work on task_messages (work_id)',
    'create index task_messages_by_item on task_messages (item_id)',
    'create index repository_notes_by_repository on repository_notes (repository_id)',
    `create table decided_events (repository_id text not null, subject text not null, event text not null,
      taken_from text, at bigint not null, primary key (repository_id, subject, event))`,
    `insert into decided_events select repository_id, 'pull:' || cast(number as text), event, taken_from, at from pull_events`,
    'drop table pull_events',
    'create table intake_cursors (repository_id text primary key, listens_since bigint not null, changed_through bigint not null)',
    `insert into intake_cursors select id, ${Date.now()}, 0 from repositories`,
    "alter table tasks add column todos text not null default '[]'",
    'alter table tasks add column outsider text',
  ]) {
    await sql.raw(statement).execute(db);
  }
};
