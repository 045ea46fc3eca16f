import type { Generated } from 'kysely';
import type { PlanIssueState, PlanStatus } from '../../../contract/index.js';
import type { Migration } from '../columns.js';

export interface PlansTables {
  plans: {
    id: Generated<number>;
    /** That of the tasks that draft it. Also in its issues' markers, since two instances may share a repository. */
    correlation_id: string;
    repository_id: string;
    repository: string;
    title: string;
    description: string;
    status: PlanStatus;
    error: string | null;
    draft: string;
    previous_draft: string;
    previous_title: string | null;
    revision: number;
    task_id: string;
    agent: string;
    model: string | null;
    effort: string | null;
    base_branch: string | null;
    max_cost_usd: number | null;
    created_by: string | null;
    created_at: number;
    approved_by: string | null;
    approved_at: number | null;
  };
  plan_messages: {
    id: Generated<number>;
    plan_id: number;
    at: number;
    role: 'user' | 'planner';
    author: string | null;
    text: string;
  };
  /** What became of the draft's issues. Written at approval. */
  plan_issues: {
    plan_id: number;
    key: string;
    state: PlanIssueState;
    problem: string | null;
    issue_key: string | null;
    url: string | null;
    task_id: string | null;
    pull_number: number | null;
    pull_url: string | null;
  };
}

export const createPlansTables: Migration = async ({ db, countedTable }) => {
  let plans = countedTable('plans')
    .addColumn('correlation_id', 'text', (column) => column.notNull().unique())
    .addColumn('revision', 'integer', (column) => column.notNull())
    .addColumn('max_cost_usd', 'double precision')
    .addColumn('created_at', 'bigint', (column) => column.notNull())
    .addColumn('approved_at', 'bigint')
    .addColumn('look_at', 'bigint', (column) => column.notNull());
  for (const name of 'repository_id repository title description status draft previous_draft task_id agent'.split(
    ' ',
  )) {
    plans = plans.addColumn(name, 'text', (column) => column.notNull());
  }
  for (const name of 'error model effort base_branch created_by approved_by'.split(' ')) {
    plans = plans.addColumn(name, 'text');
  }
  await plans.execute();
  await db.schema.createIndex('plans_by_status').on('plans').columns(['status', 'look_at']).execute();
  await countedTable('plan_messages')
    .addColumn('plan_id', 'bigint', (column) => column.notNull())
    .addColumn('at', 'bigint', (column) => column.notNull())
    .addColumn('role', 'text', (column) => column.notNull())
    .addColumn('author', 'text')
    .addColumn('text', 'text', (column) => column.notNull())
    .execute();
  await db.schema.createIndex('plan_messages_by_plan').on('plan_messages').columns(['plan_id', 'id']).execute();
  await db.schema
    .createTable('plan_issues')
    .addColumn('plan_id', 'bigint', (column) => column.notNull())
    .addColumn('key', 'text', (column) => column.notNull())
    .addColumn('state', 'text', (column) => column.notNull())
    .addColumn('problem', 'text')
    .addColumn('number', 'integer')
    .addColumn('url', 'text')
    .addColumn('task_id', 'text')
    .addColumn('pull_number', 'integer')
    .addColumn('pull_url', 'text')
    .addPrimaryKeyConstraint('plan_issues_key', ['plan_id', 'key'])
    .execute();
};
