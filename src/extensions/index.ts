export { createExtensions } from './extensions.js';
export * from './types.js';
export { extensionsVariables } from './variables.js';
