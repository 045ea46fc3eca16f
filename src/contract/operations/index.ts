export type { LoginSession } from './agent-logins.js';
export { signInFailures } from './auth.js';
export { type Client, createClient } from './client.js';
export {
  type ApiError,
  apiErrorSchema,
  CSRF_HEADER,
  furtherPermissions,
  isAdministrative,
  MAX_PAGE_SIZE,
  MAX_REQUEST_BYTES,
  type Operation,
  OWNER_TOKEN_FILE,
  type Permission,
  permissions,
  placeOf,
  type Route,
  takesBody,
} from './operation.js';
export * from './table.js';
