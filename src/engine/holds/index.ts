export { accountHold, type Hold, Holds, maySuggestConnection, repositoryHold } from './holds.js';
