import { type AgentAdapter, serviceUpstreams } from '../../adapters/agents/index.js';
import type { ModelEndpoint, ModelProtocol } from '../../adapters/gateway/index.js';
import { isProviderKeyName } from '../../contract/index.js';
import type { Environment } from '../../platform/config/index.js';
import type { AgentUpstream } from './types.js';

type Variables = Record<string, string>;
type Speaker = Pick<AgentAdapter, 'protocols'>;

/** The names that providers' SDKs and CLIs read. The first one that is set counts. */
const NAMES: Record<ModelProtocol, { keys: string[]; addresses: [string, ...string[]] }> = {
  anthropic: {
    keys: ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY', 'CLAUDE_CODE_OAUTH_TOKEN'],
    addresses: ['ANTHROPIC_BASE_URL'],
  },
  openai: { keys: ['CODEX_API_KEY', 'OPENAI_API_KEY'], addresses: ['OPENAI_BASE_URL', 'OPENAI_API_BASE'] },
  mistral: { keys: ['MISTRAL_API_KEY'], addresses: ['MISTRAL_BASE_URL'] },
  gemini: { keys: ['GEMINI_API_KEY'], addresses: ['GOOGLE_GEMINI_BASE_URL'] },
};

const setAmong = (variables: Variables, names: string[]) => names.filter((name) => variables[name]?.trim());
const protocolsWithKey = (variables: Variables) =>
  (Object.keys(NAMES) as ModelProtocol[]).filter((protocol) => setAmong(variables, NAMES[protocol].keys).length > 0);

/** Many clients of Gemini take no address from a variable, so other agents would send the run's token to Google. */
const heldProtocols = (variables: Variables, { protocols }: Speaker) =>
  protocolsWithKey(variables).filter((protocol) => protocol !== 'gemini' || protocols.includes(protocol));

export const hasProviderKey = (variables: Variables, adapter: Speaker) => heldProtocols(variables, adapter).length > 0;

/** The protocol for which this variable holds a key, if the gateway speaks it. */
export const protocolOfKey = (name: string) => protocolsWithKey({ [name]: 'set' })[0];

/** The names of providers' keys that enter the sandbox, since the gateway does not speak their protocol. */
export const keysInside = (variables: Variables, adapter: Speaker) =>
  setAmong(variables, Object.keys(variables)).filter(
    (name) => isProviderKeyName(name) && !hasProviderKey({ [name]: 'set' }, adapter),
  );

/** One for each provider whose key is among an agent's variables. */
export function variableUpstreams(variables: Variables, adapter: Speaker, environment: Environment): AgentUpstream[] {
  return heldProtocols(variables, adapter).map((protocol) => {
    const [keyName = ''] = setAmong(variables, NAMES[protocol].keys);
    const [addressName = ''] = setAmong(variables, NAMES[protocol].addresses);
    const baseUrl = variables[addressName]?.trim();
    return {
      ...serviceUpstreams(environment)[protocol],
      ...(baseUrl && { baseUrl, isOwnAddress: true, isAddressOfVariable: true }),
      ...(keyName === 'ANTHROPIC_AUTH_TOKEN' && { isBearer: true }),
      key: variables[keyName]?.trim() ?? null,
    };
  });
}

/** The variables without the keys that the gateway holds. */
export function withoutKeys(variables: Variables, upstreams: { protocol: ModelProtocol }[]): Variables {
  const held = upstreams.flatMap(({ protocol }) => setAmong(variables, NAMES[protocol].keys));
  return Object.fromEntries(Object.entries(variables).filter(([name]) => !held.includes(name)));
}

/** The variables with the run's token for each of those keys, and the gateway's address for the provider's. */
export function withRunTokens(variables: Variables, endpoints: ModelEndpoint[]): Variables {
  const replaced = { ...variables };
  for (const { protocol, baseUrl, token } of endpoints) {
    const { keys, addresses } = NAMES[protocol];
    for (const name of setAmong(variables, keys)) {
      replaced[name] = token;
      for (const address of [addresses[0], ...setAmong(variables, addresses)]) replaced[address] = baseUrl;
    }
  }
  return replaced;
}
