export { allowlistEntryProblem, compileAllowlist, entryFor } from './allowlist.js';
export { createGateway } from './gateway.js';
export { priceOf } from './prices.js';
export type * from './types.js';
