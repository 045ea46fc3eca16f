export { type Automations, createAutomations } from './automations.js';
export { cancelWorkingRuns, withdrawApprovals } from './halt.js';
export { automationHandlers } from './handlers.js';
export { automationJob } from './job.js';
export { ACTED_EVENT, type ToolGrant } from './types.js';
