export { createRepos } from './repos.js';
export type * from './types.js';
