export { createIntake, type Intake } from './intake.js';
