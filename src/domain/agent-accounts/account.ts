import type { Adapters, AgentAdapter } from '../../adapters/agents/index.js';
import { type AgentAccount, PullwrightError, REDACTED } from '../../contract/index.js';
import { hasProviderKey, keysInside } from './variable-keys.js';

/** An agent with its real secret values. It never leaves this folder. */
export interface Account {
  id: string;
  alias: string;
  type: string;
  enabled: boolean;
  default: boolean;
  command: string | null;
  configPath: string | null;
  dockerImage: string | null;
  supportedModels: string[];
  modelCustomLabels: Record<string, string>;
  defaultModel: string | null;
  envVars: Record<string, string>;
  providerUrl: string | null;
  providerKey: string | null;
  fallbackAgent: string | null;
  discovered: boolean;
}

export const sameName = (a: string, b: string) => a.trim().toLowerCase() === b.trim().toLowerCase();

export const withAlias = (accounts: Account[], alias: string) =>
  accounts.find((account) => sameName(account.alias, alias));

export function adapterOf(adapters: Adapters, type: string): AgentAdapter {
  const adapter = adapters.get(type);
  if (adapter) return adapter;
  const known = [...adapters.keys()].join(', ');
  throw new PullwrightError('invalid_input', `There is no agent type "${type}"; use one of ${known}.`);
}

/** The account that a type has without any configuration. */
export function implicitAccount(type: string, adapter: AgentAdapter): Account {
  return {
    id: type,
    alias: type,
    type,
    enabled: true,
    default: false,
    command: null,
    configPath: null,
    dockerImage: null,
    supportedModels: Object.keys(adapter.models),
    modelCustomLabels: adapter.models,
    defaultModel: adapter.defaultModel,
    envVars: {},
    providerUrl: null,
    providerKey: null,
    fallbackAgent: null,
    discovered: true,
  };
}

export const sessionPathsOf = ({ envVars }: Account, adapter: AgentAdapter) =>
  adapter.ownSessionPaths?.(envVars) ?? adapter.sessionPaths;

export function redacted(account: Account, adapters: Adapters): AgentAccount {
  const adapter = { protocols: adapters.get(account.type)?.protocols ?? [] };
  const usesGateway = account.providerUrl || account.providerKey || hasProviderKey(account.envVars, adapter);
  return {
    ...account,
    envVars: Object.fromEntries(Object.keys(account.envVars).map((name) => [name, REDACTED])),
    providerKey: account.providerKey && REDACTED,
    // A CLI reports its own use; a shell line shows only what it sends through the gateway.
    unmetered: account.command !== null && (!usesGateway || keysInside(account.envVars, adapter).length > 0),
  };
}
