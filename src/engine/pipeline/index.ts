export type { Arrangement, Asking, Assessing, Change, Checkout, Delivery, Past, Stop } from './assignment.js';
export { checkpointVariables } from './checkpoints.js';
export { keepHouse } from './housekeeping.js';
export { defineJob, type JobContext, type JobType, type Question, question, unusableAnswer } from './job.js';
export { Material } from './material.js';
export { diagnosePrices } from './prices.js';
export { reconcilerVariables, recoveryTopic } from './recovery.js';
export { startWorker } from './worker.js';
