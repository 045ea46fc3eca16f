export { createLiveCheck, type LiveCheck } from './live-check.js';
export type { LiveRequest } from './types.js';
