export { createGoals, type Goals } from './goals.js';
export { limitReached } from './limits.js';
export { type GoalState, noSuchGoal } from './records.js';
export { goalsVariables } from './variables.js';
