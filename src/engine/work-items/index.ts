export { progressTopic } from './progress.js';
export { reconcileTopic } from './reconcile.js';
export { statusAfter } from './state.js';
export type { ItemKind, ItemStatus, Reconciled } from './types.js';
export { isPiece, noSuchItem, RECONCILE_TOPIC, WorkItems } from './work-items.js';
