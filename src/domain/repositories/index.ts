export { createRepos } from './repos.js';
export type { Repos, RepositorySecret } from './types.js';
