import type { Migration } from '../columns.js';

export const addSpendColumns: Migration = async ({ db }) => {
  const tasks = db.schema.alterTable('tasks');
  await tasks.addColumn('cost_estimated', 'bigint', (column) => column.notNull().defaultTo(0)).execute();
  await tasks.addColumn('reserved_usd', 'double precision', (column) => column.notNull().defaultTo(0)).execute();
};
