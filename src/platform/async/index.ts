export { Lanes } from './lanes.js';
export { type Periodic, periodically } from './periodic.js';
