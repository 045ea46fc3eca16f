import type { Migration } from '../columns.js';

export type PlansTables = Record<never, never>;

export const createPlansTables: Migration = async () => {};
