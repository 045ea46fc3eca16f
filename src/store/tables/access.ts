import type { Migration } from '../columns.js';

export type AccessTables = Record<never, never>;

export const createAccessTables: Migration = async () => {};
