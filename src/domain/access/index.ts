export { type Access, accessVariables, createAccess } from './access.js';
export {
  type Authenticate,
  admit,
  type Caller,
  callerName,
  canSee,
  type FeatureHandlers,
  requirePermission,
  type ToolRules,
} from './caller.js';
export { Connections } from './connections.js';
export { randomSecret } from './credentials.js';
export { callbackUrl } from './github-app.js';
export { SESSION_LIFETIME_MS } from './sessions.js';
export type { Authority } from './types.js';
