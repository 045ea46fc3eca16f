export { createAccounts } from './accounts.js';
export { loginToAgent } from './login-command.js';
export { LoginSessions } from './login-sessions.js';
export type * from './types.js';
export { readinessLevels } from './types.js';
