export { SETUP_FILE, WORKFLOW_FILE } from './files.js';
export { matchesPaths } from './paths.js';
export { readWorkflow } from './read-workflow.js';
export type { Workflow } from './types.js';
