export { Outbox } from './outbox.js';
export { type ForgeSubject, onIssue, onPull, parseSubject } from './subject.js';
export type { ForgeWrite } from './types.js';
