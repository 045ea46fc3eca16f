export { createExtensions } from './extensions.js';
export { instanceId } from './revisions.js';
export { removeStaging } from './skills/staging-root.js';
export {
  type ExtensionRequest,
  type Extensions,
  extensionCustody,
  type OpenExtensions,
  type RunExtensions,
} from './types.js';
export { extensionsVariables } from './variables.js';
