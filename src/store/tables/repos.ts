import type { Migration } from '../columns.js';

export type ReposTables = Record<never, never>;

export const createReposTables: Migration = async () => {};
