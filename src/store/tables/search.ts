import type { Migration } from '../columns.js';

export type SearchTables = Record<never, never>;

export const createSearchTables: Migration = async () => {};
