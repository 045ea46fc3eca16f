import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { messageOf } from '../../../contract/index.js';
import { Refusal } from '../refusal.js';
import type { Admission } from '../types.js';
import { httpFailure } from './failure.js';
import type { Provider } from './provider.js';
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
  paid: { request: PaidRequest; admission: Admission } | undefined;
  /** The run is over. */
  closed: AbortSignal;
}

/** Sends one request to its provider and brings the answer back. */
export async function exchange({ incoming, response, provider, url, body, paid, closed }: Exchange) {
  const abandoned = new AbortController();
  const abandon = () => abandoned.abort();
  closed.addEventListener('abort', abandon);
  // A provider finishes and bills an unstreamed answer even if nobody waits for it, so it is read to the end.
  const streamed = paid?.request.streamed ?? true;
  if (streamed) response.once('close', () => response.writableFinished || abandon());
  let tally = paid && new Tally(paid.request, paid.admission);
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
    if (!accepted) tally = undefined;
    const onRefusal = (text: string) => paid?.admission.observe(httpFailure(status, answer.headers, text));
    if ((answer.headers['content-encoding'] ?? 'identity') !== 'identity') {
      answer.destroy();
      throw new Error('it compressed its answer unasked');
    }
    await relay(
      answer,
      response,
      provider.redactorFor(status),
      tally && { tally, streamed },
      accepted ? undefined : onRefusal,
    );
  } catch (error) {
    const ours = abandoned.signal.aborted && !brokenOff;
    // A stream is accepted before the model starts; an unstreamed answer may have been made, and then lost.
    const mayBeBilled = accepted || (sent && (ours || !streamed));
    if (tally && mayBeBilled) await tally.settle(ours ? 'run' : 'provider');
    else if (!ours) paid?.admission.observe({ type: 'refused', status: null, resetsAt: null });
    const cause = provider.redactorFor(502).redact(messageOf(error));
    throw new Refusal(502, `The model provider at ${provider.host} did not answer: ${cause}.`);
  } finally {
    closed.removeEventListener('abort', abandon);
  }
}
