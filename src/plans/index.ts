export { createPlans, type Plans } from './plans.js';
export type { IssueWording } from './types.js';
export { plansVariables } from './variables.js';
