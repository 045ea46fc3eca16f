export { createLogs } from './logs.js';
export type { Logs, LogWriter } from './types.js';
