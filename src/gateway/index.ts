export { allowlistEntryProblem } from './allowlist.js';
export type * from './types.js';
