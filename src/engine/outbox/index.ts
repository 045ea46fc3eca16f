export { createOutbox } from './outbox.js';
export type { ForgeWrite, Outbox } from './types.js';
