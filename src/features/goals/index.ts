export { createGoals, type Goals } from './goals.js';
export { goalHandlers } from './handlers.js';
export { goalJob } from './job.js';
export { goalsVariables } from './variables.js';
