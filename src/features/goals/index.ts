export { createGoals, type Goals } from './goals.js';
export { goalHandlers } from './handlers.js';
export { goalKind } from './item.js';
export { goalJob } from './job.js';
export { goalsVariables } from './variables.js';
