import { Agent, type ClientRequest, type IncomingHttpHeaders, type OutgoingHttpHeaders, request } from 'node:http';
import type { Duplex } from 'node:stream';
import { PullwrightError } from '../../../contract/index.js';
import { type Destination, destinationOf } from '../../../platform/http/index.js';
import { createRedactor, type Redactor } from '../../../platform/secrets/index.js';
import { isPublicAddress } from '../address.js';
import type { Outbound } from '../outbound.js';
import { proxyAuthorization } from '../parent-proxy.js';
import { endToEndHeaders } from '../ports.js';
import type { ModelCall, ModelProtocol, ModelUpstream } from '../types.js';
import { basePathOf } from './routes.js';

/** The sandbox chooses neither the credential nor the account that pays. */
const NOT_FORWARDED =
  /^(authorization|x-api-key|api-key|cookie|openai-organization|openai-project|x-goog-(?!api-client$).*|x-forwarded-.*|x-http-method.*|content-length)$/;
const ANTHROPIC_KEY = 'sk-ant-';
const SUBSCRIPTION_TOKEN = 'sk-ant-oat';
const SUBSCRIPTION_BETA = 'oauth-2025-04-20';
/** Local servers take placeholders such as `not-needed`, which a model may well write. */
const MIN_REAL_KEY = 20;
const IDLE_CONNECTION_MS = 30_000;

/** Keeps connections open between requests, however they were made. */
class ConnectingAgent extends Agent {
  constructor(private readonly connect: () => Promise<Duplex>) {
    super({ keepAlive: true, timeout: IDLE_CONNECTION_MS });
  }

  override createConnection(_options: unknown, done: (error: Error | null, socket?: Duplex) => void): undefined {
    this.connect().then((socket) => done(null, socket), done);
  }
}

/** One upstream of one run. */
export class Provider {
  readonly protocol: ModelProtocol;
  readonly host: string;
  private readonly key: string | null;
  private readonly base: URL;
  private readonly plainProxy: URL | null;
  private readonly agent: Agent;
  private readonly keyRedactor = createRedactor();
  private readonly destination: Destination;
  private isPrivate: boolean | undefined;

  constructor(
    readonly upstream: ModelUpstream,
    private readonly outbound: Outbound,
  ) {
    const destination =
      /^https?:/i.test(upstream.baseUrl) && URL.canParse(upstream.baseUrl) && destinationOf(new URL(upstream.baseUrl));
    if (!destination) {
      throw new PullwrightError(
        'invalid_config',
        `The ${upstream.protocol} provider's address is not valid; set it to an http or https address.`,
      );
    }
    this.protocol = upstream.protocol;
    this.destination = destination;
    this.key = upstream.key;
    this.base = new URL(upstream.baseUrl);
    this.host = this.base.host;
    this.plainProxy = this.base.protocol === 'http:' ? outbound.proxyFor(destination, 'plain') : null;
    this.agent = new ConnectingAgent(() => this.connect(destination, outbound));
    if (this.key) this.keyRedactor.add(this.key);
  }

  /** What the provider's address says of its prices. A name that does not resolve is not taken to be private. */
  async seller(): Promise<Pick<ModelCall, 'baseUrl' | 'selfHosted'>> {
    const { baseUrl, isOwnAddress } = this.upstream;
    if (!isOwnAddress) return { baseUrl };
    if (this.isPrivate === undefined) {
      const addresses = await this.outbound.addressesOf(this.destination.host).catch(() => []);
      this.isPrivate = addresses.length > 0 && !addresses.some(isPublicAddress);
    }
    return { baseUrl, selfHosted: this.isPrivate };
  }

  /** Keeps the key out of an answer with this status. */
  redactorFor(status: number): Redactor {
    return status >= 300 || (this.key?.length ?? 0) >= MIN_REAL_KEY ? this.keyRedactor : createRedactor();
  }

  send(method: string, url: URL, headers: IncomingHttpHeaders, body: Buffer, signal: AbortSignal): ClientRequest {
    const path = this.base.pathname.replace(/\/+$/, '') + url.pathname.slice(basePathOf(this.protocol).length);
    const query = [url.search, this.base.search].flatMap((search) => search.slice(1) || []).join('&');
    return request({
      agent: this.agent,
      signal,
      method,
      path: `${this.plainProxy ? this.base.origin : ''}${path}${query && `?${query}`}`,
      headers: {
        ...endToEndHeaders(headers, NOT_FORWARDED),
        ...this.credentials(headers),
        ...(this.plainProxy && proxyAuthorization(this.plainProxy)),
        host: this.base.host,
        'accept-encoding': 'identity',
      },
    }).end(method === 'GET' ? undefined : body);
  }

  private async connect(destination: Destination, outbound: Outbound): Promise<Duplex> {
    if (this.base.protocol === 'http:') {
      return this.plainProxy ? outbound.toProxy(this.plainProxy) : outbound.direct(destination);
    }
    const proxy = outbound.proxyFor(destination, 'tunnel');
    const socket = await (proxy ? outbound.tunnel(proxy, destination) : outbound.direct(destination));
    return outbound.secure(socket, destination.host);
  }

  private credentials(headers: IncomingHttpHeaders): OutgoingHttpHeaders {
    if (!this.key) return {};
    if (this.protocol === 'gemini') return { 'x-goog-api-key': this.key };
    const bearer = { authorization: `Bearer ${this.key}` };
    if (this.protocol !== 'anthropic') return bearer;
    if (!this.key.startsWith(SUBSCRIPTION_TOKEN)) {
      if (this.upstream.isBearer) return bearer;
      // Of the servers that imitate Anthropic, some read only its header, and vLLM only a bearer token.
      return { 'x-api-key': this.key, ...(!this.key.startsWith(ANTHROPIC_KEY) && bearer) };
    }
    const betas = String(headers['anthropic-beta'] ?? '').split(/\s*,\s*/);
    return { ...bearer, 'anthropic-beta': [...new Set([...betas, SUBSCRIPTION_BETA])].filter(Boolean).join(',') };
  }
}
