export type { AgentAdapter, LoginFacts, LoginFile, LoginSpec } from './adapter.js';
export { isSubscriptionToken, keyVariableOf, serviceUpstreams } from './providers.js';
export { type Adapters, agentVariables, configureAdapters } from './registry.js';
export type { Launch, LaunchRequest, McpServer } from './types.js';
export { readUntrusted } from './untrusted-files.js';
