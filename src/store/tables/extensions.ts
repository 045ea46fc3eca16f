import type { Migration } from '../columns.js';

export type ExtensionsTables = Record<never, never>;

export const createExtensionsTables: Migration = async () => {};
