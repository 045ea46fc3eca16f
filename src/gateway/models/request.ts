import type { IncomingMessage } from 'node:http';
import { Refusal } from '../refusal.js';
import type { ModelProtocol } from '../types.js';
import { objectOf, parseObject, textOf } from './json.js';
import type { Dialect } from './routes.js';

export const MOST_BODY_BYTES = 32 * 1024 * 1024;
const LONGEST_MODEL_ID = 256;

export interface PaidRequest {
  dialect: Dialect;
  model: string;
  streamed: boolean;
  body: Buffer;
}

/** `reserve` is told of each piece before it is kept, and may throw. */
export async function readBody(incoming: IncomingMessage, reserve: (bytes: number) => void): Promise<Buffer> {
  const tooLarge = () => new Refusal(413, 'The request is over 32 MiB; send less at once.');
  if (Number(incoming.headers['content-length']) > MOST_BODY_BYTES) throw tooLarge();
  if ((incoming.headers['content-encoding'] ?? 'identity') !== 'identity') {
    throw new Refusal(415, 'A compressed request cannot be metered; send it uncompressed.');
  }
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MOST_BODY_BYTES) throw tooLarge();
    reserve(chunk.length);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Makes sure that the answer will say what it cost. */
export function paidRequest(protocol: ModelProtocol, dialect: Dialect, body: Buffer): PaidRequest {
  const fields = parseObject(body.toString());
  const model = textOf(fields?.model);
  if (!fields || !model || model.length > LONGEST_MODEL_ID) {
    throw new Refusal(400, 'The request must be a JSON object that names its model.');
  }
  if (fields.background) throw new Refusal(400, 'A background response cannot be metered; leave out "background".');
  const request = { dialect, model, streamed: Boolean(fields.stream), body };
  const options = objectOf(fields.stream_options);
  // Mistral ends every stream with its usage; OpenAI does so only when asked.
  if (protocol !== 'openai' || dialect !== 'chat' || !request.streamed || options.include_usage === true)
    return request;
  const asking = { ...fields, stream_options: { ...options, include_usage: true } };
  return { ...request, body: Buffer.from(JSON.stringify(asking)) };
}
