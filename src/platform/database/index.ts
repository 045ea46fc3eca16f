export { DATABASE_FILE, hadDatabase, MACHINE_ID_FILE } from './damage.js';
export { type Database, dialectOf, inTransaction, openDatabase, storeVariables } from './database.js';
export { endOfFeed, readFeed } from './feed.js';
export { DatabaseHealth } from './health.js';
export { holdLease, releaseLease } from './leases.js';
export { applyMigrations, unknownMigration } from './migrate.js';
export { readPage } from './page.js';
export type { Tables } from './schema.js';
