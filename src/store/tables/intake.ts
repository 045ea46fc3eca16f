import type { Migration } from '../columns.js';

export type IntakeTables = Record<never, never>;

export const createIntakeTables: Migration = async () => {};
