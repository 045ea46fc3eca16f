import type { Migration } from '../columns.js';

export type GoalsTables = Record<never, never>;

export const createGoalsTables: Migration = async () => {};
