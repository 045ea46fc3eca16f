export { createLogs } from './logs.js';
export type * from './types.js';
