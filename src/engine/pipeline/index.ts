export { checkpointVariables } from './checkpoints.js';
export { keepHouse } from './housekeeping.js';
export { jobTypeNamed } from './parts.js';
export { diagnosePrices } from './prices.js';
export { reconcile, reconcilerVariables } from './reconciler.js';
export type { Arrangement, Assignment, Checkout, Delivery, JobContext, JobType, Stop } from './types.js';
export { startWorker } from './worker.js';
