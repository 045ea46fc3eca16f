import type { IncomingMessage } from 'node:http';
import { NO_TOKENS, type TokenCounts } from '../../../contract/index.js';
import { Refusal } from '../refusal.js';
import type { ModelCall, ModelProtocol } from '../types.js';
import { countOf, type JsonObject, objectOf, parseObject, textOf } from './json.js';
import { type Dialect, MODEL_IN_PATH } from './routes.js';

export const MAX_BODY_BYTES = 32 * 1024 * 1024;
const MAX_MODEL_ID = 256;
export const CHARS_PER_TOKEN = 4;
/** Code has more tokens than prose of the same length. */
const CAUTIOUS_CHARS_PER_TOKEN = 3;
/** For a request that sets no limit of its own. */
const DEFAULT_OUTPUT_TOKENS = 64_000;
/** No model writes more, whatever a request allows. */
const MAX_OUTPUT_TOKENS = 400_000;
/** An image or a document costs far fewer tokens than its base64 has characters. */
const MAX_CHARS_PER_ATTACHMENT = 8000;
/** Not with `+`: V8 stops optimising patterns in a long-lived process, and that form then overflows on a large image. */
const BASE64_RUN = /[A-Za-z0-9+/][A-Za-z0-9+/]*/g;

export interface PaidRequest {
  dialect: Dialect;
  /** The most that it is likely to use. */
  likely: ModelCall;
  /** By its length, for when the provider reports none. */
  inputTokens: number;
  streamed: boolean;
  body: Buffer;
}

/** `reserve` is told of each piece before it is kept, and may throw. */
export async function readBody(incoming: IncomingMessage, reserve: (bytes: number) => void): Promise<Buffer> {
  const tooLarge = () => new Refusal(413, 'The request is over 32 MiB; send less at once.');
  if (Number(incoming.headers['content-length']) > MAX_BODY_BYTES) throw tooLarge();
  if ((incoming.headers['content-encoding'] ?? 'identity') !== 'identity') {
    throw new Refusal(415, 'A compressed request cannot be metered; send it uncompressed.');
  }
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw tooLarge();
    reserve(chunk.length);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Makes sure that the answer will say what it cost. */
export function paidRequest(
  protocol: ModelProtocol,
  dialect: Dialect,
  body: Buffer,
  seller: Pick<ModelCall, 'baseUrl' | 'selfHosted'>,
  url: URL,
): PaidRequest {
  const text = body.toString();
  const parsed = parseObject(text);
  const fields = parsed && dialect === 'gemini' ? geminiFields(parsed, url) : parsed;
  const model = textOf(fields?.model);
  if (!fields || !model || model.length > MAX_MODEL_ID) {
    throw new Refusal(400, 'The request must be a JSON object that names its model.');
  }
  if (fields.background) throw new Refusal(400, 'A background response cannot be metered; leave out "background".');
  const chars = text.replace(BASE64_RUN, (run) => run.slice(0, MAX_CHARS_PER_ATTACHMENT)).length;
  const terms = {
    serviceTier: textOf(fields.service_tier),
    speed: textOf(fields.speed),
    region: textOf(fields.inference_geo),
  };
  const likely = { ...seller, ...terms, model, tokens: likelyTokens(fields, chars) };
  const inputTokens = Math.ceil(chars / CHARS_PER_TOKEN);
  const request = { dialect, likely, inputTokens, streamed: Boolean(fields.stream), body };
  const options = objectOf(fields.stream_options);
  // Mistral ends every stream with its usage; OpenAI does so only when asked.
  if (protocol !== 'openai' || dialect !== 'chat' || !request.streamed || options.include_usage === true)
    return request;
  const asking = { ...fields, stream_options: { ...options, include_usage: true } };
  return { ...request, body: Buffer.from(JSON.stringify(asking)) };
}

/** What the other protocols say in the body, under their names for it. Google reads both spellings of a field. */
function geminiFields(body: JsonObject, { pathname, searchParams }: URL): JsonObject {
  const stream = pathname.endsWith(':streamGenerateContent');
  if (stream && searchParams.get('alt') !== 'sse') {
    throw new Refusal(400, 'Only a stream of server-sent events can be metered; add "alt=sse" to the address.');
  }
  const config = objectOf(body.generationConfig ?? body.generation_config);
  return {
    model: MODEL_IN_PATH.exec(pathname)?.[0],
    stream,
    max_tokens: config.maxOutputTokens ?? config.max_output_tokens,
    n: config.candidateCount ?? config.candidate_count,
    service_tier: body.serviceTier ?? body.service_tier,
  };
}

/** With all of the input written to the cache, which is its dearest rate. */
function likelyTokens(fields: JsonObject, chars: number): TokenCounts {
  const limit = Math.max(...[fields.max_tokens, fields.max_output_tokens, fields.max_completion_tokens].map(countOf));
  const answers = countOf(fields.n) || 1;
  const input = Math.ceil(chars / CAUTIOUS_CHARS_PER_TOKEN);
  const outputTokens = Math.min(limit || DEFAULT_OUTPUT_TOKENS, MAX_OUTPUT_TOKENS) * answers;
  return { ...NO_TOKENS, cacheWriteTokens: input, cacheWrite1hTokens: input, outputTokens };
}
