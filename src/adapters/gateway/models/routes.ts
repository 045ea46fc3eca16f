import type { ModelProtocol } from '../types.js';

/** The shape of a paid answer. */
export type Dialect = 'messages' | 'responses' | 'chat' | 'gemini';

/** By method and path below the base address. Nothing here can spend without reporting its tokens. */
const ROUTES: Record<ModelProtocol, Record<string, Dialect | 'free'>> = {
  anthropic: {
    'POST /v1/messages': 'messages',
    'POST /v1/messages/count_tokens': 'free',
    'GET /v1/models': 'free',
  },
  openai: {
    'POST /v1/responses': 'responses',
    'POST /v1/responses/compact': 'responses',
    'POST /v1/responses/input_tokens': 'free',
    'POST /v1/chat/completions': 'chat',
    'GET /v1/models': 'free',
  },
  mistral: {
    'POST /v1/chat/completions': 'chat',
    'GET /v1/models': 'free',
  },
  gemini: {
    'POST /v1beta/models/*:generateContent': 'gemini',
    'POST /v1beta/models/*:streamGenerateContent': 'gemini',
    'POST /v1beta/models/*:countTokens': 'free',
    'GET /v1beta/models': 'free',
  },
};

/** Gemini names the model in the path. */
export const MODEL_IN_PATH = /(?<=^\/v1beta\/models\/)\w[\w.-]*(?=:)/;

export function routeOf(protocol: ModelProtocol, method: string, path: string): Dialect | 'free' | undefined {
  return path.includes('*') ? undefined : ROUTES[protocol][`${method} ${path.replace(MODEL_IN_PATH, '*')}`];
}

/** The part of the path that a protocol's base address includes. */
export const basePathOf = (protocol: ModelProtocol) => (protocol === 'anthropic' || protocol === 'gemini' ? '' : '/v1');
