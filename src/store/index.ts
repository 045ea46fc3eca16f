export { type Database, dialectOf, inTransaction, openDatabase, storeVariables } from './database.js';
export { endOfFeed, readFeed } from './feed.js';
export { holdLease, releaseLease } from './leases.js';
export { applyMigrations, unknownMigration } from './migrate.js';
export type { Tables } from './schema.js';
export { openVault } from './vault.js';
export { recordedRoot } from './vault-root.js';
export type { Vault } from './vault-types.js';
