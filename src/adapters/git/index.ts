export { authorEmailFor, gitVariables } from './committer.js';
export { createGit } from './git.js';
export { PushRefused } from './refusals.js';
export { listStaged } from './staged.js';
export type { FileChange, FileStats, Git, History, Mirror, PastMirror, Remote, Workspace } from './types.js';
