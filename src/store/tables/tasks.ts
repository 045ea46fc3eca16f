import type { Migration } from '../columns.js';

export type TasksTables = Record<never, never>;

export const createTasksTables: Migration = async () => {};
