import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { createParser } from 'eventsource-parser';
import type { EndpointAccess, Endpoints } from '../../../adapters/gateway/index.js';
import { hasCode } from '../../../contract/index.js';
import { answers, type Call, MCP_LIMITS, parseMessage } from './protocol.js';
import type { Target } from './targets.js';

/** Its message is our own, and holds nothing of the server's answer. */
export class ExchangeFailure extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

export interface McpSession {
  id?: string;
  protocolVersion?: string;
}

export interface Exchanged {
  /** Null for a notification. */
  answer: Record<string, unknown> | null;
  bytes: number;
  sessionId: string | undefined;
}

/** One request on a connection of its own, within the deadline and the size limit. A policy's denial is `forbidden`. */
export async function exchange(
  endpoints: Endpoints,
  access: Omit<EndpointAccess, 'pinned'>,
  { url, token, pinned, streaming }: Target,
  session: McpSession,
  call: Call,
): Promise<Exchanged> {
  const over = new AbortController();
  const deadline = setTimeout(() => over.abort(), MCP_LIMITS.deadlineMs);
  const signal = AbortSignal.any([access.signal, over.signal]);
  try {
    const socket = await endpoints.connect(url, { ...access, pinned, signal });
    const headers = {
      host: url.host,
      'content-type': 'application/json',
      // The protocol wants both, even from a client that then gets JSON.
      accept: 'application/json, text/event-stream',
      ...(token && { authorization: `Bearer ${token}` }),
      ...(session.id && { 'mcp-session-id': session.id }),
      ...(session.protocolVersion && { 'mcp-protocol-version': session.protocolVersion }),
    };
    const sent = request({ method: 'POST', path: url.pathname, headers, signal, createConnection: () => socket });
    sent.on('error', () => {}).end(JSON.stringify(call));
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    const sessionId = streaming ? response.headers['mcp-session-id']?.toString() : undefined;
    return { ...(await readAnswer(response, call, streaming)), sessionId };
  } catch (error) {
    if (error instanceof ExchangeFailure || hasCode(error, 'forbidden')) throw error;
    const late = `did not answer within ${MCP_LIMITS.deadlineMs / 1000} seconds`;
    throw new ExchangeFailure(`The MCP server ${over.signal.aborted ? late : 'could not be reached securely'}.`);
  } finally {
    clearTimeout(deadline);
    over.abort();
  }
}

async function readAnswer(response: IncomingMessage, call: Call, streaming: boolean) {
  const { statusCode = 0 } = response;
  if (statusCode < 200 || statusCode > 299) {
    const redirect = statusCode >= 300 && statusCode < 400 ? ', and redirects are not followed' : '';
    throw new ExchangeFailure(`The MCP server answered with HTTP ${statusCode}${redirect}.`, statusCode);
  }
  if (call.id === undefined) return { answer: null, bytes: 0 };
  const type = response.headers['content-type']?.split(';')[0]?.trim().toLowerCase();
  const isStream = type === 'text/event-stream';
  if (isStream && !streaming) {
    throw new ExchangeFailure(
      'The MCP server answered with an event stream; switch on streaming for it in the profile.',
    );
  }
  if (!isStream && type !== 'application/json') throw new ExchangeFailure('The MCP server did not answer with JSON.');

  let answer: Exchanged['answer'] = null;
  const take = (text: string) => {
    const message = parseMessage(text);
    if (answers(message, call)) answer ??= message;
  };
  const events = createParser({ onEvent: ({ data }) => take(data) });
  const decoder = new TextDecoder();
  let [body, bytes] = ['', 0];
  for await (const chunk of response as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MCP_LIMITS.responseBytes) throw new ExchangeFailure("The MCP server's answer is larger than 1 MiB.");
    const text = decoder.decode(chunk, { stream: true });
    if (isStream) events.feed(text);
    else body += text;
    // A server may keep the stream open after its answer.
    if (answer) break;
  }
  if (!isStream) take(body);
  if (!answer) throw new ExchangeFailure("The MCP server's answer is not one to this request.");
  return { answer, bytes };
}
