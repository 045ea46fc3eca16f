import { createHmac } from 'node:crypto';

/** The headers and body of a delivery from Gitea. */
export function signedDelivery(payload: unknown, secret: string): [Headers, Buffer] {
  const body = Buffer.from(typeof payload === 'string' ? payload : JSON.stringify(payload));
  const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  const headers = { 'content-type': 'application/json', 'x-gitea-event': 'issues', 'x-hub-signature-256': signature };
  return [new Headers(headers), body];
}
