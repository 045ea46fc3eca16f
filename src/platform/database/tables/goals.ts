import type { Generated } from 'kysely';
import type { Proof } from '../../../contract/index.js';
import type { Migration } from '../columns.js';

export interface GoalsTables {
  goals: {
    id: Generated<number>;
    /** That of all its tasks. */
    correlation_id: string;
    repository_id: string;
    objective: string;
    max_cost_usd: number | null;
    deadline_at: number | null;
    paused: Generated<number>;
    /** The last message that was put into a prompt. */
    shown_through: Generated<number>;
    /** When the CLI's session, which is in the vault, was last kept. */
    session_at: number | null;
  };
  goal_rounds: {
    goal_id: number;
    number: number;
    at: number;
    task_id: string;
    note: string;
    commit_id: string | null;
    proof: Proof['status'];
    said_done: number;
  };
  goal_messages: {
    id: Generated<number>;
    goal_id: number;
    at: number;
    author: string | null;
    text: string;
    interrupts: number;
    round: number | null;
  };
}

export const createGoalsTables: Migration = async ({ db, countedTable }) => {
  await countedTable('goals')
    .addColumn('correlation_id', 'text', (column) => column.notNull().unique())
    .addColumn('repository_id', 'text', (column) => column.notNull())
    .addColumn('objective', 'text', (column) => column.notNull())
    .addColumn('max_cost_usd', 'double precision')
    .addColumn('deadline_at', 'bigint')
    .addColumn('paused', 'integer', (column) => column.notNull().defaultTo(0))
    .addColumn('shown_through', 'bigint', (column) => column.notNull().defaultTo(0))
    .addColumn('session_at', 'bigint')
    .execute();
  await db.schema
    .createTable('goal_rounds')
    .addColumn('goal_id', 'bigint', (column) => column.notNull())
    .addColumn('number', 'integer', (column) => column.notNull())
    .addColumn('at', 'bigint', (column) => column.notNull())
    .addColumn('task_id', 'text', (column) => column.notNull())
    .addColumn('note', 'text', (column) => column.notNull())
    .addColumn('commit_id', 'text')
    .addColumn('proof', 'text', (column) => column.notNull())
    .addColumn('said_done', 'integer', (column) => column.notNull())
    .addPrimaryKeyConstraint('goal_rounds_key', ['goal_id', 'number'])
    .execute();
  await countedTable('goal_messages')
    .addColumn('goal_id', 'bigint', (column) => column.notNull())
    .addColumn('at', 'bigint', (column) => column.notNull())
    .addColumn('author', 'text')
    .addColumn('text', 'text', (column) => column.notNull())
    .addColumn('interrupts', 'integer', (column) => column.notNull())
    .addColumn('round', 'integer')
    .execute();
  await db.schema.createIndex('goal_messages_by_goal').on('goal_messages').columns(['goal_id', 'id']).execute();
};
