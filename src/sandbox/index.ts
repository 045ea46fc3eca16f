export { createSandboxes, sandboxVariables } from './registry.js';
export type * from './types.js';
