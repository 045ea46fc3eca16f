export { createRuns } from './runs.js';
export { withoutSetupChanges } from './setup-changes.js';
export * from './types.js';
export { runsVariables } from './variables.js';
