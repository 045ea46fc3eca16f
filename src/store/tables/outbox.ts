import type { Migration } from '../columns.js';

export type OutboxTables = Record<never, never>;

export const createOutboxTables: Migration = async () => {};
