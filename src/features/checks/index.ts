export { checkHandlers } from './handlers.js';
export { checksTrialKind, trialJob, trialTask } from './job.js';
