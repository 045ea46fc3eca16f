export { planHandlers } from './handlers.js';
export { planJob } from './job.js';
export { createPlans, type Plans } from './plans.js';
export { plansVariables } from './variables.js';
