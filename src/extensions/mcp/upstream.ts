import type { Endpoints, NetworkPolicy } from '../../gateway/index.js';
import { hasCode } from '../../model/index.js';
import { type Exchanged, ExchangeFailure, exchange, type Session } from './exchange.js';
import type { Grant } from './grant.js';
import { type Call, INITIALIZED, MCP_LIMITS } from './protocol.js';
import type { Target } from './targets.js';

/** One run's conversation with one server. The session stays here: the agent's side is always stateless. */
export class Upstream {
  private session: Session = {};
  private handshake: Call | null = null;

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

  private async initialize(call: Call, network: NetworkPolicy): Promise<Exchanged['answer']> {
    const { answer, sessionId } = await this.metered(call, {}, network);
    const version = String(Object(answer?.result).protocolVersion);
    this.session = { id: sessionId, protocolVersion: /^\d{4}-\d\d-\d\d$/.test(version) ? version : undefined };
    this.handshake = call;
    return answer;
  }

  private async metered(call: Call, session: Session, network: NetworkPolicy): Promise<Exchanged> {
    const { endpoints, grant, signal } = this.run;
    let [usedBytes, resolutions] = [MCP_LIMITS.responseBytes, 0];
    let reserved = false;
    try {
      this.target.recheck?.();
      await grant.reserve(Buffer.byteLength(JSON.stringify(call)));
      reserved = true;
      const access = { network, signal, onResolved: () => resolutions++ };
      const exchanged = await exchange(endpoints, access, this.target, session, call);
      if (!exchanged.answer || 'result' in exchanged.answer) usedBytes = exchanged.bytes;
      return exchanged;
    } catch (error) {
      if (hasCode(error, 'forbidden')) await grant.countDenial(this.target.url.hostname);
      else if (!reserved) await grant.countDenial();
      throw error;
    } finally {
      if (reserved) await grant.release(usedBytes, resolutions);
    }
  }
}
