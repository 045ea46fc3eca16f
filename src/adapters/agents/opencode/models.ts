import { PullwrightError } from '../../../contract/index.js';
import type { ModelEndpoint, ModelProtocol } from '../../gateway/index.js';
import { keyVariableOf } from '../providers.js';

export const PROTOCOLS: ModelProtocol[] = ['openai', 'anthropic', 'mistral'];
export const TOKEN_VARIABLE = 'PROPR_MODEL_TOKEN';

/** For a run that names no model, by preference. */
const USUAL_MODELS = ['anthropic/claude-sonnet-5-5', 'openai/gpt-6.1-sol', 'mistral/mistral-medium-latest'];
const FAMILIES: [RegExp, ModelProtocol][] = [
  [/^claude-/, 'anthropic'],
  [/^(gpt-|o\d)/, 'openai'],
  [/^(mistral|devstral|codestral)-/, 'mistral'],
];

export interface NativeModel {
  provider: string;
  name: string;
}

/** OpenCode's `provider/model` for a catalog id such as `opencode-big-pickle` or `opencode-openai/gpt-5.5`. */
export function nativeModel(id: string): NativeModel {
  const unrouted = id.replace(/^opencode:/, '');
  const fromCatalog = /^opencode-(?!go\/)/.test(unrouted);
  const rest = fromCatalog ? unrouted.slice('opencode-'.length) : unrouted;
  const slash = rest.indexOf('/');
  if (slash > 0) return { provider: rest.slice(0, slash), name: rest.slice(slash + 1) };
  const family = fromCatalog ? undefined : FAMILIES.find(([pattern]) => pattern.test(rest))?.[1];
  return { provider: family ?? 'opencode', name: rest };
}

export function isFreeModel(id: string): boolean {
  const { provider, name } = nativeModel(id);
  return provider === 'opencode' && (name === 'big-pickle' || name.endsWith('-free'));
}

export function usualModel(endpoints: ModelEndpoint[]): NativeModel | null {
  const served = ({ provider }: NativeModel) => endpoints.some(({ protocol }) => protocol === provider);
  return USUAL_MODELS.map(nativeModel).find(served) ?? null;
}

/** Makes the gateway the only provider that the run has. */
export function gatewayConfig({ provider, name }: NativeModel, endpoints: ModelEndpoint[], ownProvider: boolean) {
  const known = endpoints.find(({ protocol }) => protocol === provider);
  const endpoint = known ?? (ownProvider ? endpoints.find(({ protocol }) => protocol === 'openai') : undefined);
  if (!endpoint) {
    const protocol = PROTOCOLS.find((candidate) => candidate === provider);
    if (!protocol) return {};
    const remedy = `set ${keyVariableOf(protocol)}, or choose another model`;
    throw new PullwrightError('agent_unavailable', `There is no key for ${provider}/${name}; ${remedy}.`);
  }
  const baseURL = endpoint.protocol === 'anthropic' ? `${endpoint.baseUrl}/v1` : endpoint.baseUrl;
  const settings = {
    npm: `@ai-sdk/${known ? provider : 'openai-compatible'}`,
    options: { baseURL, apiKey: `{env:${TOKEN_VARIABLE}}` },
    models: { [name]: {} },
  };
  return { provider: { [provider]: settings }, enabled_providers: [provider] };
}
