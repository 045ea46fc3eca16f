export { Lanes } from './lanes.js';
export { createOutbox } from './outbox.js';
export type * from './types.js';
