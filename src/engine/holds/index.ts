export { accountHold, type Hold, Holds, holdPath, maySuggestConnection, repositoryHold } from './holds.js';
