export { createExtensions } from './extensions.js';
export { instanceId } from './revisions.js';
export { removeStaging } from './skills/staging-root.js';
export * from './types.js';
export { extensionsVariables } from './variables.js';
