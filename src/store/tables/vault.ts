import type { Migration } from '../columns.js';

export type VaultTables = Record<never, never>;

export const createVaultTables: Migration = async () => {};
