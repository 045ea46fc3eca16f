export { createInProcessQueue } from './in-process.js';
export type { Queue } from './types.js';
