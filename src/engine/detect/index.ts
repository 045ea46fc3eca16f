export { type Detection, detect, detectAt, hasChecks, setupScriptOf } from './detect.js';
export { mendedProposal, mendingRequest } from './mend.js';
export { findTrial, isAccepted, keepTrial, latestTrial, setAccepted, trialsOfTask } from './store.js';
export { type RunCommands, tryProposal } from './trial.js';
export type { RepositoryFiles } from './types.js';
export { workflowFileOf } from './workflow-text.js';
