export { matchingLines } from './matches.js';
export { createSearch } from './search.js';
export type { Query, Search } from './types.js';
export { searchVariables } from './variables.js';
