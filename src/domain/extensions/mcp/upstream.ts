import type { Endpoints, NetworkPolicy } from '../../../adapters/gateway/index.js';
import { hasCode, messageOf } from '../../../contract/index.js';
import { type Exchanged, ExchangeFailure, exchange, type McpSession } from './exchange.js';
import type { Grant } from './grant.js';
import { type Call, INITIALIZED, MCP_LIMITS } from './protocol.js';
import type { Target } from './targets.js';

export interface ServerFailure {
  /** A sentence. */
  cause: string;
  /** Set when the network policy refused the server. */
  denial?: { host: string; port: number; reason: string; internal?: true };
}

/** One run's conversation with one server. The session stays here: the agent's side is always stateless. */
export class Upstream {
  private session: McpSession = {};
  private handshake: Call | null = null;
  /** By method and tool: a call that later succeeds leaves none. */
  readonly failures = new Map<string, ServerFailure>();

  constructor(
    readonly target: Target,
    private readonly run: { endpoints: Endpoints; grant: Grant; signal: AbortSignal },
  ) {}

  async send(call: Call, network: NetworkPolicy): Promise<Exchanged['answer']> {
    if (call.method === 'initialize') return this.initialize(call, network);
    const { session, handshake } = this;
    try {
      return (await this.metered(call, session, network)).answer;
    } catch (error) {
      // A 404 is how a server says that it has dropped the session, and did nothing with the request.
      if (!(error instanceof ExchangeFailure && error.status === 404 && session.id && handshake)) throw error;
      await this.initialize(handshake, network);
      await this.metered(INITIALIZED, this.session, network);
      return (await this.metered(call, this.session, network)).answer;
    }
  }

  /** The allowlist is asked before the name is resolved, so a refusal after that is of a private address. */
  private denial(error: unknown, wasResolved: boolean): ServerFailure['denial'] {
    const { hostname, port } = this.target.url;
    const host = hostname.replace(/^\[|\]$/g, '');
    return { host, port: Number(port || 443), reason: messageOf(error), ...(wasResolved && { internal: true }) };
  }

  private async initialize(call: Call, network: NetworkPolicy): Promise<Exchanged['answer']> {
    const { answer, sessionId } = await this.metered(call, {}, network);
    const version = String(Object(answer?.result).protocolVersion);
    this.session = { id: sessionId, protocolVersion: /^\d{4}-\d\d-\d\d$/.test(version) ? version : undefined };
    this.handshake = call;
    return answer;
  }

  private async metered(call: Call, session: McpSession, network: NetworkPolicy): Promise<Exchanged> {
    const { endpoints, grant, signal } = this.run;
    let [usedBytes, resolutions] = [MCP_LIMITS.responseBytes, 0];
    let reserved = false;
    const key = `${call.method} ${Object(call.params).name ?? ''}`;
    try {
      this.target.recheck?.();
      await grant.reserve(Buffer.byteLength(JSON.stringify(call)));
      reserved = true;
      const access = { network, signal, onResolved: () => resolutions++ };
      const exchanged = await exchange(endpoints, access, this.target, session, call);
      if (!exchanged.answer || 'result' in exchanged.answer) usedBytes = exchanged.bytes;
      this.failures.delete(key);
      if (call.method === 'initialize' && !exchanged.answer?.result) {
        this.failures.set(key, { cause: 'The MCP server refused the handshake.' });
      }
      return exchanged;
    } catch (error) {
      // A call that was open when the run ended, or that the run's own limits held back, says nothing of the server.
      if (!signal.aborted && !hasCode(error, 'rate_limited')) {
        const isDenied = reserved && hasCode(error, 'forbidden');
        this.failures.set(key, {
          cause: messageOf(error),
          denial: isDenied ? this.denial(error, resolutions > 0) : undefined,
        });
      }
      if (hasCode(error, 'forbidden')) await grant.countDenial(this.target.url.hostname);
      else if (!reserved) await grant.countDenial();
      throw error;
    } finally {
      if (reserved) await grant.release(usedBytes, resolutions);
    }
  }
}
