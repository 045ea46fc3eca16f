export { creationTopic } from './creator.js';
export { importHandlers } from './handlers.js';
export { createImports } from './imports.js';
export { importKind } from './item.js';
export { importJob } from './job.js';
export type { Imports } from './types.js';
