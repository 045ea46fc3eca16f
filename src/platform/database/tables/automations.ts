import type { Generated } from 'kysely';
import type { AutomationRun } from '../../../contract/index.js';
import type { Migration } from '../columns.js';

export interface AutomationsTables {
  automations: { id: Generated<number>; owner_id: string; definition: string; next_run_at: number | null };
  automation_runs: {
    id: Generated<number>;
    automation_id: number;
    owner_id: string;
    /** That of its tasks, which hold the reports. */
    correlation_id: string;
    idempotency_key: string | null;
    name: string;
    autonomy: AutomationRun['autonomy'];
    /** As it was at the start, so that an approval is of what was shown. Dropped at the end. */
    definition: string | null;
    trigger: AutomationRun['trigger'];
    state: AutomationRun['state'];
    reason: string | null;
    /** Set while the tasks of its next phase are still to be made. */
    due_at: number | null;
    created_at: number;
    finished_at: number | null;
  };
}

export const createAutomationsTables: Migration = async ({ db, countedTable }) => {
  await countedTable('automations')
    .addColumn('owner_id', 'text', (column) => column.notNull())
    .addColumn('definition', 'text', (column) => column.notNull())
    .addColumn('next_run_at', 'bigint')
    .execute();
  await countedTable('automation_runs')
    .addColumn('automation_id', 'bigint', (column) => column.notNull())
    .addColumn('owner_id', 'text', (column) => column.notNull())
    .addColumn('correlation_id', 'text', (column) => column.notNull().unique())
    .addColumn('idempotency_key', 'text')
    .addColumn('name', 'text', (column) => column.notNull())
    .addColumn('autonomy', 'text', (column) => column.notNull())
    .addColumn('definition', 'text')
    .addColumn('trigger', 'text', (column) => column.notNull())
    .addColumn('state', 'text', (column) => column.notNull())
    .addColumn('reason', 'text')
    .addColumn('due_at', 'bigint')
    .addColumn('created_at', 'bigint', (column) => column.notNull())
    .addColumn('finished_at', 'bigint')
    .addUniqueConstraint('automation_runs_by_key', ['automation_id', 'idempotency_key'])
    .execute();
  await db.schema.createIndex('automations_by_next_run').on('automations').column('next_run_at').execute();
  await db.schema.createIndex('automation_runs_by_due').on('automation_runs').column('due_at').execute();
  await db.schema
    .createIndex('automation_runs_by_age')
    .on('automation_runs')
    .columns(['automation_id', 'id'])
    .execute();
};
