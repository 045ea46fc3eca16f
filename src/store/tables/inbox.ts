import type { Migration } from '../columns.js';

export type InboxTables = Record<never, never>;

export const createInboxTables: Migration = async () => {};
