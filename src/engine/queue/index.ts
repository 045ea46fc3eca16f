export { createInProcessQueue } from './in-process.js';
export { openQueue, queueVariables } from './open.js';
export type { Queue } from './types.js';
