import { type Environment, variable } from '../../platform/config/index.js';
import type { ModelEndpoint, ModelProtocol, ModelUpstream } from '../gateway/index.js';

export const providerVariables = {
  ANTHROPIC_API_KEY: variable.secret('The key that the model gateway adds to requests for Anthropic.'),
  ANTHROPIC_BASE_URL: variable.url("Where the model gateway sends Anthropic's requests, without `/v1`."),
  OPENAI_API_KEY: variable.secret('The key that the model gateway adds to requests for OpenAI.'),
  OPENAI_BASE_URL: variable.url("Where the model gateway sends OpenAI's requests, with `/v1`."),
  MISTRAL_API_KEY: variable.secret('The key that the model gateway adds to requests for Mistral.'),
  MISTRAL_BASE_URL: variable.url("Where the model gateway sends Mistral's requests, with `/v1`."),
  GEMINI_API_KEY: variable.secret('The key that the model gateway adds to requests for Gemini.'),
  GOOGLE_GEMINI_BASE_URL: variable.url("Where the model gateway sends Gemini's requests, without `/v1beta`."),
};

const PUBLIC_URLS = {
  anthropic: 'https://api.anthropic.com',
  openai: 'https://api.openai.com/v1',
  mistral: 'https://api.mistral.ai/v1',
  gemini: 'https://generativelanguage.googleapis.com',
};

export const isSubscriptionToken = (key: string | null) => key?.startsWith('sk-ant-oat') ?? false;

export const keyVariableOf = (protocol: ModelProtocol) => `${protocol.toUpperCase()}_API_KEY`;

/** Each provider's address and key, as the service's environment gives them. */
export function serviceUpstreams(environment: Environment): Record<ModelProtocol, ModelUpstream> {
  const values = environment.read(providerVariables);
  const upstream = (protocol: ModelProtocol, url?: string, key?: string) => ({
    protocol,
    baseUrl: url ?? PUBLIC_URLS[protocol],
    key: key ?? null,
  });
  return {
    anthropic: upstream('anthropic', values.ANTHROPIC_BASE_URL, values.ANTHROPIC_API_KEY),
    openai: upstream('openai', values.OPENAI_BASE_URL, values.OPENAI_API_KEY),
    mistral: upstream('mistral', values.MISTRAL_BASE_URL, values.MISTRAL_API_KEY),
    gemini: upstream('gemini', values.GOOGLE_GEMINI_BASE_URL, values.GEMINI_API_KEY),
  };
}

/** The variables that the providers' own SDKs read. */
export function sdkVariables(endpoints: ModelEndpoint[]): Record<string, string> {
  return Object.fromEntries(
    endpoints.flatMap(({ protocol, baseUrl, token }) => [
      [protocol === 'gemini' ? 'GOOGLE_GEMINI_BASE_URL' : `${protocol.toUpperCase()}_BASE_URL`, baseUrl],
      [keyVariableOf(protocol), token],
    ]),
  );
}
