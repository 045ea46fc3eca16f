import type { Migration } from '../columns.js';

export interface ReplaysTables {
  replays: {
    id: string;
    repository_id: string;
    item_id: string;
    /** A digest of what was asked. Asking the same again continues an unfinished replay. */
    request: string;
    /** The commits and the agents, as JSON. */
    plan: string;
    max_cost_usd: number;
    state: 'running' | 'stopped' | 'capped' | 'done';
    /** Counts the times that it was continued. */
    round: number;
    /** The worker of a `pullwright replay`; null in the service. */
    reserved_for: string | null;
    requested_by: string | null;
    created_at: number;
  };
  /** What a replay found out about a commit, or about one agent's attempt at it. */
  replay_steps: {
    replay_id: string;
    commit_id: string;
    /** The agent's place in the plan; -1 for the check of the commit. */
    entrant: number;
    task_id: string;
    /** Set where later replays may take the check over. */
    cache_key: string | null;
    result: string;
    diff: string;
    /** For a usable commit: its tests, and what they must do. */
    exam: string | null;
    created_at: number;
  };
}

export const createReplaysTables: Migration = async ({ db }) => {
  await db.schema.alterTable('repositories').addColumn('default_agent', 'text').execute();
  await db.schema
    .createTable('replays')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('repository_id', 'text', (column) => column.notNull())
    .addColumn('item_id', 'text', (column) => column.notNull())
    .addColumn('request', 'text', (column) => column.notNull())
    .addColumn('plan', 'text', (column) => column.notNull())
    .addColumn('max_cost_usd', 'double precision', (column) => column.notNull())
    .addColumn('state', 'text', (column) => column.notNull())
    .addColumn('round', 'integer', (column) => column.notNull())
    .addColumn('reserved_for', 'text')
    .addColumn('requested_by', 'text')
    .addColumn('created_at', 'bigint', (column) => column.notNull())
    .execute();
  await db.schema
    .createTable('replay_steps')
    .addColumn('replay_id', 'text', (column) => column.notNull())
    .addColumn('commit_id', 'text', (column) => column.notNull())
    .addColumn('entrant', 'integer', (column) => column.notNull())
    .addColumn('task_id', 'text', (column) => column.notNull())
    .addColumn('cache_key', 'text')
    .addColumn('result', 'text', (column) => column.notNull())
    .addColumn('created_at', 'bigint', (column) => column.notNull())
    .addColumn('diff', 'text', (column) => column.notNull())
    .addColumn('exam', 'text')
    .addPrimaryKeyConstraint('replay_steps_once', ['replay_id', 'commit_id', 'entrant'])
    .execute();
  await db.schema.createIndex('replay_steps_cached').on('replay_steps').column('cache_key').execute();
};
