export { requestIndexing } from './queue.js';
export { createSearch } from './search.js';
export type * from './types.js';
export { searchVariables } from './variables.js';
