import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { createParser } from 'eventsource-parser';
import type { Redactor } from '../../../platform/secrets/index.js';
import { endToEndHeaders } from '../ports.js';
import { MAX_BODY_BYTES } from './request.js';
import type { Tally } from './tally.js';

const NOT_RETURNED = /^(content-length|set-cookie|location|alt-svc)$/;
const MAX_EVENT_CHARS = 16 * 1024 * 1024;

/** Passes a provider's answer to the sandbox. A tally has charged, or `onRefusal` read it, before the client can go on. */
export async function relay(
  answer: IncomingMessage,
  response: ServerResponse,
  redactor: Redactor,
  paid?: { tally: Tally; streamed: boolean },
  onRefusal?: (body: string) => void,
): Promise<void> {
  const status = answer.statusCode ?? 502;
  const headers = redactor.redactDeep(endToEndHeaders(answer.headers, NOT_RETURNED));
  const type = answer.headers['content-type'] ?? '';
  if (!onRefusal && (/event-stream/i.test(type) || (paid?.streamed && !/json/i.test(type)))) {
    response.writeHead(status, headers).flushHeaders();
    await pipeline(redacted(paid ? metered(answer, paid.tally) : answer, redactor), response);
    return;
  }
  const body = await whole(answer);
  onRefusal?.(body.toString());
  paid?.tally.readWhole(body.toString());
  await paid?.tally.settle('provider');
  response.writeHead(status, headers).end(redactor.redact(body.toString('latin1')), 'latin1');
}

async function* metered(answer: AsyncIterable<Buffer>, tally: Tally): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder();
  const parser = createParser({ onEvent: ({ data }) => tally.readEvent(data), maxBufferSize: MAX_EVENT_CHARS });
  for await (const chunk of answer) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    if (tally.finished) await tally.settle('provider');
    yield chunk;
  }
  // The last event may lack its blank line.
  parser.feed('\n\n');
  tally.readEnd();
  await tally.settle('provider');
}

/** Latin-1 maps bytes to characters one to one, so all but the key passes unchanged. */
async function* redacted(chunks: AsyncIterable<Buffer>, redactor: Redactor): AsyncGenerator<Buffer> {
  const stream = redactor.stream();
  for await (const chunk of chunks) yield Buffer.from(stream.push(chunk.toString('latin1')), 'latin1');
  yield Buffer.from(stream.end(), 'latin1');
}

async function whole(answer: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of answer) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new Error('its answer is over 32 MiB');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
