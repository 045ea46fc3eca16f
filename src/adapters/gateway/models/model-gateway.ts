import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Logger } from '../../../platform/config/index.js';
import type { Outbound } from '../outbound.js';
import { Refusal } from '../refusal.js';
import type { Admission, ModelEndpoint, ModelMeter, ModelUpstream } from '../types.js';
import { exchange } from './exchange.js';
import { Provider } from './provider.js';
import { MAX_BODY_BYTES, type PaidRequest, paidRequest, readBody } from './request.js';
import { basePathOf, routeOf } from './routes.js';
import { withoutGoogleTools, withoutWebTools } from './web-tools.js';

const MAX_REQUESTS = 32;
const MAX_HELD_BYTES = 2 * MAX_BODY_BYTES;
const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  402: 'billing_error',
  404: 'not_found_error',
  413: 'request_too_large',
};

/** One run's access to its providers. Upstream number N is served under the path `/N`. */
export class ModelGateway {
  readonly server = createServer((incoming, response) => this.accept(incoming, response));
  private readonly token = `pullwright-run-${randomBytes(24).toString('hex')}`;
  private readonly providers: Provider[];
  private readonly meter: ModelMeter;
  private readonly inFlight = new Set<Promise<void>>();
  private readonly closing = new AbortController();
  private heldBytes = 0;
  private withholdsWebTools = false;

  constructor(
    { upstreams, meter }: { upstreams: ModelUpstream[]; meter: ModelMeter },
    outbound: Outbound,
    private readonly logger: Logger,
  ) {
    setMaxListeners(MAX_REQUESTS, this.closing.signal);
    this.providers = upstreams.map((upstream) => new Provider(upstream, outbound));
    this.meter = meter;
  }

  endpoints(port: number): ModelEndpoint[] {
    return this.providers.map(({ protocol }, index) => ({
      protocol,
      baseUrl: `http://127.0.0.1:${port}/${index}${basePathOf(protocol)}`,
      token: this.token,
    }));
  }

  withholdWebTools(): void {
    this.withholdsWebTools = true;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.inFlight);
  }

  private accept(incoming: IncomingMessage, response: ServerResponse): void {
    // A pipelined request has no socket yet, and would never learn that its client has gone.
    if (!response.socket) return void incoming.socket.destroy();
    let held = 0;
    const reserve = (bytes: number) => {
      held += bytes;
      this.heldBytes += bytes;
      if (this.heldBytes > MAX_HELD_BYTES) throw busy();
    };
    const served = this.serve(incoming, response, reserve)
      .catch((error) => this.refuse(response, error))
      .finally(() => {
        incoming.resume();
        this.heldBytes -= held;
        this.inFlight.delete(served);
      });
    this.inFlight.add(served);
  }

  private async serve(incoming: IncomingMessage, response: ServerResponse, reserve: (bytes: number) => void) {
    if (/websocket/i.test(incoming.headers.upgrade ?? '')) {
      throw new Refusal(426, 'WebSockets are not served here; use HTTP with server-sent events.');
    }
    if (!this.authorised(incoming)) throw new Refusal(401, "The token is not this run's.");
    if (this.inFlight.size >= MAX_REQUESTS) throw busy();
    const { provider, url, route } = this.locate(incoming);
    const sent = await readBody(incoming, reserve);
    const withhold = provider.protocol === 'gemini' ? withoutGoogleTools : withoutWebTools;
    const received = this.withholdsWebTools ? withhold(sent) : sent;
    const closed = this.closing.signal;
    const passage = { incoming, response, provider, url, closed };
    const isWanted = () => !closed.aborted && !incoming.socket.destroyed;
    if (route === 'free') return isWanted() ? exchange({ ...passage, body: received, paid: undefined }) : undefined;

    const request = paidRequest(provider.protocol, route, received, await provider.seller(), url);
    const admission = await this.admit(request, provider, response);
    try {
      if (isWanted()) await exchange({ ...passage, body: request.body, paid: { request, admission } });
    } finally {
      await admission.release();
    }
  }

  private async admit({ likely }: PaidRequest, provider: Provider, response: ServerResponse): Promise<Admission> {
    const gone = new AbortController();
    const leave = () => gone.abort();
    response.once('close', leave);
    this.closing.signal.addEventListener('abort', leave);
    const admission = await this.meter
      .admit(likely, provider.upstream, gone.signal)
      .finally(() => this.closing.signal.removeEventListener('abort', leave));
    // Claude Code sends a request again after a 400, and Codex after almost anything else.
    if (typeof admission === 'string') throw new Refusal(provider.protocol === 'anthropic' ? 402 : 400, admission);
    return {
      ...admission,
      // The answer is paid for either way, so the agent still gets it.
      charge: (call) =>
        admission
          .charge(call)
          .catch((err) =>
            this.logger.error({ err, model: call.model, tokens: call.tokens }, 'A model charge was not recorded'),
          ),
    };
  }

  private authorised({ headers }: IncomingMessage): boolean {
    const digest = (text: string) => createHash('sha256').update(text).digest();
    const offered = [
      String(headers['x-api-key'] ?? headers['x-goog-api-key']),
      headers.authorization?.replace(/^bearer +/i, '') ?? '',
    ];
    return offered.some((token) => timingSafeEqual(digest(token), digest(this.token)));
  }

  private locate({ method = '', url: target = '' }: IncomingMessage) {
    const [, index, path = '', query = ''] = /^\/(\d+)(\/[^?]*)(\?.*)?$/.exec(target) ?? [];
    const provider = this.providers[Number(index)];
    const route = provider && routeOf(provider.protocol, method, path);
    if (!provider || !route)
      throw new Refusal(404, `${method} ${path || target} is not a model route that is passed on.`);
    const url = new URL(path + query, 'http://sandbox');
    // Google also takes credentials from the query, and a list of fields that could leave the usage out.
    for (const [name, value] of provider.protocol === 'gemini' ? [...url.searchParams] : []) {
      if (!/^(alt=sse$|page(Size|Token)=)/.test(`${name}=${value}`)) url.searchParams.delete(name);
    }
    return { provider, route, url };
  }

  /** In a shape that Anthropic's, OpenAI's and Google's clients read. */
  private refuse(response: ServerResponse, error: unknown): void {
    if (response.headersSent || response.destroyed) return void response.destroy();
    if (!(error instanceof Refusal)) this.logger.error({ err: error }, 'The model gateway failed');
    const { status, message } = error instanceof Refusal ? error : new Refusal(500, 'The model gateway failed.');
    const type = ERROR_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error');
    response
      .writeHead(status, { 'content-type': 'application/json', 'x-should-retry': String(status >= 500) })
      .end(JSON.stringify({ type: 'error', error: { type, message: `Pullwright: ${message}` } }));
  }
}

const busy = () => new Refusal(503, 'This run has too many model requests in flight; try again when one has ended.');
