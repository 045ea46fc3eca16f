export { createIntake } from './intake.js';
export { submit } from './submit.js';
export type * from './types.js';
export { intakeVariables } from './variables.js';
