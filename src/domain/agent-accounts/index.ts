export { createAccounts } from './accounts.js';
export { loginToAgent } from './login-command.js';
export { LoginSessions } from './login-sessions.js';
export {
  type Accounts,
  type AgentChoice,
  type AgentProfile,
  type AgentUpstream,
  type OpenAgent,
  type Readiness,
  type Routing,
  readinessLevels,
} from './types.js';
