import type { Migration } from '../columns.js';

export type AutomationsTables = Record<never, never>;

export const createAutomationsTables: Migration = async () => {};
