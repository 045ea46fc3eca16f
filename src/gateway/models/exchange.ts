import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { messageOf } from '../../model/index.js';
import { Refusal } from '../refusal.js';
import type { ModelMeter } from '../types.js';
import type { Provider } from './provider.js';
import { resetTimeOf } from './rate-limit.js';
import { relay } from './relay.js';
import type { PaidRequest } from './request.js';
import { Tally } from './tally.js';

export interface Exchange {
  incoming: IncomingMessage;
  response: ServerResponse;
  provider: Provider;
  /** Below the endpoint's own prefix. */
  url: URL;
  body: Buffer;
  /** Absent for a route that costs nothing. */
  paid: PaidRequest | undefined;
  meter: ModelMeter;
  /** The run is over. */
  closed: AbortSignal;
}

/** Sends one request to its provider and brings the answer back. */
export async function exchange({ incoming, response, provider, url, body, paid, meter, closed }: Exchange) {
  const abandoned = new AbortController();
  const abandon = () => abandoned.abort();
  closed.addEventListener('abort', abandon);
  // A provider finishes and bills an unstreamed answer even if nobody waits for it, so it is read to the end.
  if (!paid || paid.streamed) response.once('close', () => response.writableFinished || abandon());
  let tally = paid && new Tally(paid, meter);
  let sent = false;
  let accepted = false;
  let brokenOff = false;
  try {
    const outgoing = provider.send(incoming.method ?? '', url, incoming.headers, body, abandoned.signal);
    outgoing.once('finish', () => (sent = !abandoned.signal.aborted)).on('error', () => outgoing.destroy());
    const [answer] = (await once(outgoing, 'response', { signal: abandoned.signal })) as [IncomingMessage];
    const status = answer.statusCode ?? 502;
    accepted = status < 300;
    answer.once('error', () => (brokenOff = !abandoned.signal.aborted));
    if (paid && !accepted) {
      tally = undefined;
      const resetsAt = status === 429 ? resetTimeOf(answer.headers, Date.now()) : null;
      meter.observe({ type: 'refused', status, resetsAt });
    }
    if ((answer.headers['content-encoding'] ?? 'identity') !== 'identity') {
      answer.destroy();
      throw new Error('it compressed its answer unasked');
    }
    await relay(answer, response, provider.redactorFor(status), paid && tally && { tally, streamed: paid.streamed });
  } catch (error) {
    const ours = abandoned.signal.aborted && !brokenOff;
    if (accepted || (ours && sent)) await tally?.settle(ours ? 'run' : 'provider');
    else if (tally && !ours) meter.observe({ type: 'refused', status: null, resetsAt: null });
    const cause = provider.redactorFor(502).redact(messageOf(error));
    throw new Refusal(502, `The model provider at ${provider.host} did not answer: ${cause}.`);
  } finally {
    closed.removeEventListener('abort', abandon);
  }
}
