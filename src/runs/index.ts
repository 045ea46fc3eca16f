export { createRuns } from './runs.js';
export { withoutSetupChanges } from './setup-changes.js';
export type { StagedSetup } from './staged-setup.js';
export * from './types.js';
export { runsVariables } from './variables.js';
