export { checkHandlers } from './handlers.js';
export { trialJob, trialTask } from './job.js';
