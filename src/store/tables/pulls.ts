import type { Migration } from '../columns.js';

export type PullsTables = Record<never, never>;

export const createPullsTables: Migration = async () => {};
