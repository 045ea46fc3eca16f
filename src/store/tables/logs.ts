import type { Migration } from '../columns.js';

export type LogsTables = Record<never, never>;

export const createLogsTables: Migration = async () => {};
