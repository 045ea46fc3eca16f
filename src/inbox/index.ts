export { createInbox } from './inbox.js';
export type * from './types.js';
