export { createIntake } from './intake.js';
export { readSubmission, submit } from './submit.js';
export type * from './types.js';
export { intakeVariables } from './variables.js';
