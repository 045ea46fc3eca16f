export { createRuns } from './runs.js';
export * from './types.js';
export { runsVariables } from './variables.js';
