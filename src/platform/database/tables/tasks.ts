import type { Generated } from 'kysely';
import type { Billing, JobName, Outcome, TaskState, TerminalReason, WorkItemKind } from '../../../contract/index.js';
import type { Migration } from '../columns.js';

interface TasksTable {
  /** Orders tasks by age; `uid` is the id that users see. */
  id: Generated<number>;
  uid: string;
  item_id: string;
  item_kind: WorkItemKind;
  correlation_id: string;
  idempotency_key: string | null;
  job_type: JobName;
  repository_id: string;
  repository: string;
  title: string;
  input: string;
  overrides: string;
  agent: string | null;
  model: string | null;
  effort: string | null;
  base_branch: string | null;
  issue_key: string | null;
  /** What the API shows and filters by: the issue's number, or that of the pull request that it works on. */
  issue_number: number | null;
  target_pull_number: number | null;
  trigger_label: string | null;
  requested_by: string | null;
  /** The name of the member who asked through the API, who may have no login on the forge. */
  started_by: string | null;

  state: TaskState;
  terminal_reason: TerminalReason | null;
  error: string | null;
  wait_reason: string | null;
  /** When its wait ends; 0 where only a signal ends it. */
  run_after: Generated<number>;

  branch: string | null;
  base_commit: string | null;
  commit_id: string | null;
  pull_number: number | null;
  pull_url: string | null;
  incomplete: Generated<number>;
  answered: Generated<number>;
  /** Null until the task ends. */
  outcome: Outcome | null;
  concerns: Generated<string>;
  summary: string | null;
  proof: string | null;
  notes: Generated<string>;
  approved_hosts: Generated<string>;

  billing: Billing | null;
  input_tokens: Generated<number>;
  output_tokens: Generated<number>;
  /** The sum of known costs; `billed_usd` is the part not covered by a subscription. */
  cost_usd: Generated<number>;
  billed_usd: Generated<number>;
  cost_unknown: Generated<number>;
  cost_estimated: Generated<number>;
  budget_usd: number | null;
  budget_source: 'task' | 'repository' | 'instance' | null;

  todos: Generated<string>;
  outsider: string | null;

  attempt_number: Generated<number>;
  lineage_root: string;
  /** Shared by the tasks that continue one another's files. */
  work_id: string;
  replaces: string | null;
  replaced_by: string | null;
  replacement_cause: string | null;
  pending_replacement: string | null;

  serial_key: string;
  reserved_for: string | null;

  created_at: number;
  started_at: number | null;
  finished_at: number | null;
}

export interface TasksTables {
  tasks: TasksTable;
  task_events: { id: Generated<number>; task_id: string; at: number; type: string; data: string };
  task_work: { work_id: string; repository_id: string; progress: string; updated_at: number };
  task_days: { day: string; repository_id: string; measure: string; amount: number };
  daily_spend: { day: string; billed_usd: number };
  account_pauses: { account_key: string; until: number };
}

const requiredTexts =
  'uid correlation_id job_type repository_id repository title input overrides state lineage_root work_id serial_key';
const optionalTexts = `idempotency_key agent model effort base_branch trigger_label requested_by terminal_reason error
  wait_reason branch base_commit commit_id pull_url summary proof billing budget_source replaces replaced_by
  replacement_cause pending_replacement reserved_for lease_owner exclusive_account`;
const optionalNumbers = `issue_number target_pull_number pull_number lease_expires_at claimed_at orphan_seen_at
  capacity_limit started_at finished_at`;
const counters = 'run_after setbacks incomplete answered input_tokens output_tokens cost_unknown fence holds_capacity';

const taskIndexes = [
  ['state', 'id'],
  ['repository_id', 'id'],
  ['repository_id', 'state', 'id'],
  ['repository_id', 'agent', 'state', 'id'],
  ['agent', 'id'],
  ['agent', 'state', 'id'],
  ['issue_number', 'id'],
  ['repository_id', 'issue_number'],
  ['repository_id', 'claimed_at'],
  ['repository_id', 'pull_number'],
  ['repository_id', 'target_pull_number'],
  ['serial_key'],
  ['work_id'],
  ['lineage_root'],
  ['correlation_id'],
  ['lease_expires_at'],
  ['pending_replacement'],
];

const names = (list: string) => list.split(/\s+/);

export const createTasksTables: Migration = async ({ db, countedTable }) => {
  let tasks = countedTable('tasks')
    .addColumn('created_at', 'bigint', (column) => column.notNull())
    .addColumn('attempt_number', 'integer', (column) => column.notNull().defaultTo(1))
    .addColumn('notes', 'text', (column) => column.notNull().defaultTo('[]'))
    .addColumn('approved_hosts', 'text', (column) => column.notNull().defaultTo('[]'))
    .addColumn('cost_usd', 'double precision', (column) => column.notNull().defaultTo(0))
    .addColumn('billed_usd', 'double precision', (column) => column.notNull().defaultTo(0))
    .addColumn('budget_usd', 'double precision');
  for (const name of names(requiredTexts)) tasks = tasks.addColumn(name, 'text', (column) => column.notNull());
  for (const name of names(optionalTexts)) tasks = tasks.addColumn(name, 'text');
  for (const name of names(optionalNumbers)) tasks = tasks.addColumn(name, 'bigint');
  for (const name of names(counters))
    tasks = tasks.addColumn(name, 'bigint', (column) => column.notNull().defaultTo(0));
  await tasks.execute();
  for (const name of ['uid', 'idempotency_key']) {
    await db.schema.createIndex(`tasks_by_${name}`).unique().on('tasks').column(name).execute();
  }
  for (const columns of taskIndexes) {
    await db.schema
      .createIndex(`tasks_by_${columns.join('_')}`)
      .on('tasks')
      .columns(columns)
      .execute();
  }

  await countedTable('task_events')
    .addColumn('task_id', 'text', (column) => column.notNull())
    .addColumn('at', 'bigint', (column) => column.notNull())
    .addColumn('type', 'text', (column) => column.notNull())
    .addColumn('data', 'text', (column) => column.notNull())
    .execute();
  await db.schema.createIndex('task_events_by_task').on('task_events').columns(['task_id', 'id']).execute();
  await db.schema.createIndex('task_events_by_type').on('task_events').column('type').execute();

  await db.schema
    .createTable('task_work')
    .addColumn('work_id', 'text', (column) => column.primaryKey())
    .addColumn('repository_id', 'text', (column) => column.notNull())
    .addColumn('progress', 'text', (column) => column.notNull())
    .addColumn('updated_at', 'bigint', (column) => column.notNull())
    .execute();
  await db.schema
    .createTable('task_days')
    .addColumn('day', 'text', (column) => column.notNull())
    .addColumn('repository_id', 'text', (column) => column.notNull())
    .addColumn('measure', 'text', (column) => column.notNull())
    .addColumn('amount', 'double precision', (column) => column.notNull())
    .addPrimaryKeyConstraint('task_days_primary_key', ['day', 'repository_id', 'measure'])
    .execute();
  await db.schema
    .createTable('daily_spend')
    .addColumn('day', 'text', (column) => column.primaryKey())
    .addColumn('billed_usd', 'double precision', (column) => column.notNull())
    .execute();
  await db.schema
    .createTable('account_pauses')
    .addColumn('account_key', 'text', (column) => column.primaryKey())
    .addColumn('until', 'bigint', (column) => column.notNull())
    .execute();
};
