export { gitVariables } from './committer.js';
export { createGit } from './git.js';
export { isValidBranchName } from './names.js';
export { PushRefused } from './refusals.js';
export { listStaged } from './staged.js';
export type * from './types.js';
