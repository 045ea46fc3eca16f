export { readJson } from './formats/json.js';
export { createImports } from './imports.js';
export { checkedList } from './list.js';
export { saveList, setDraftingTask, unknownImport } from './store.js';
export type * from './types.js';
