import { createServer, type IncomingMessage, type Server } from 'node:http';
import { messageOf, PullwrightError } from '../../../contract/index.js';
import type { Redactor } from '../../../platform/secrets/index.js';
import type { ExtensionsParts, OpenExtensions } from '../types.js';
import { ExchangeFailure } from './exchange.js';
import type { Grant } from './grant.js';
import { failure, MCP_LIMITS, narrow, type Reply, screen } from './protocol.js';
import type { Target } from './targets.js';
import { Upstream } from './upstream.js';

interface Options extends Pick<ExtensionsParts, 'gateway' | 'logger'> {
  grant: Grant;
  targets: Target[];
  redactor: Redactor;
}

type Answer = [status: number, reply?: Reply];

/** Serves `POST /<server>` for one run. None of a request's headers goes out, and none of an answer's comes back. */
export function mcpGateway({ gateway, logger, grant, targets, redactor }: Options): {
  server: Server;
  failures: OpenExtensions['failures'];
  close(): Promise<void>;
} {
  const closed = new AbortController();
  const run = { endpoints: gateway.endpoints, grant, signal: closed.signal };
  const upstreams = new Map(targets.map((target) => [`/${target.name}`, new Upstream(target, run)]));
  const open = new Set<Promise<unknown>>();

  async function refuse(...answer: Answer): Promise<Answer> {
    await grant.countDenial();
    return answer;
  }

  async function answer(request: IncomingMessage): Promise<Answer> {
    const upstream = upstreams.get(request.url ?? '');
    const token = request.headers.authorization?.replace(/^Bearer /i, '') ?? '';
    const network = upstream && (await grant.admit(token, upstream.target.name));
    if (!upstream || !network) return refuse(403, failure(undefined, 'This run has no grant for that server.'));
    // A client asks with GET whether there is a stream of the server's own requests.
    if (request.method !== 'POST') return [405];
    const text = await readBody(request);
    if (text === null) return refuse(413, failure(undefined, 'The request is larger than 64 KiB.'));
    const { tools } = upstream.target;
    const call = screen(text, tools);
    if (!('method' in call)) return refuse(call.id === null ? 400 : 200, call);
    try {
      const answered = await upstream.send(call, network);
      return answered ? [200, narrow(call, answered, tools, redactor.redactDeep)] : [202];
    } catch (error) {
      if (!(error instanceof ExchangeFailure || error instanceof PullwrightError)) throw error;
      return [call.id === undefined ? 502 : 200, failure(call.id, redactor.redact(error.message))];
    }
  }

  const server = createServer((request, response) => {
    const served = answer(request)
      .catch((error): Answer => {
        logger.warn({ error: redactor.redact(messageOf(error)) }, 'The MCP gateway failed');
        return [502, failure(undefined, 'The MCP gateway failed.')];
      })
      .then(([status, reply]) => {
        response.writeHead(status, { allow: 'POST', ...(reply && { 'content-type': 'application/json' }) });
        response.end(reply && JSON.stringify(reply));
        request.resume();
        open.delete(served);
      });
    open.add(served);
  });

  return {
    server,
    failures: () =>
      [...upstreams.values()].flatMap(({ target, failures }) => {
        const [first] = failures.values();
        if (!first) return [];
        const cause = first.denial ? `The network policy denied it: ${first.cause}` : first.cause;
        const message = `The agent could not use the MCP server \`${target.name}\`. ${cause}`;
        return { concern: { kind: 'mcp_unavailable', message }, denial: first.denial };
      }),
    async close() {
      closed.abort();
      await Promise.all(open);
    },
  };
}

/** Null as soon as it is over the limit. */
async function readBody(request: IncomingMessage): Promise<string | null> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > MCP_LIMITS.requestBytes) return null;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
