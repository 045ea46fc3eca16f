import type { Migration } from '../columns.js';

export type AccountsTables = Record<never, never>;

export const createAccountsTables: Migration = async () => {};
