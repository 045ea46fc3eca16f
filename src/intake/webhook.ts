import { createHmac, timingSafeEqual } from 'node:crypto';
import { PullwrightError } from '../model/index.js';

/** The payload of a delivery that was signed with the secret. GitHub and Gitea sign alike. */
export function verifiedPayload(secret: string | undefined, headers: Headers, body: Buffer): unknown {
  if (!secret) throw new PullwrightError('not_found', 'Webhooks are off; set GH_WEBHOOK_SECRET to turn them on.');
  const isForm = headers.get('content-type')?.toLowerCase().startsWith('application/x-www-form-urlencoded');
  const signature = Buffer.from(headers.get('x-hub-signature-256') ?? '');
  const signs = (content: Buffer | string) => {
    const expected = Buffer.from(`sha256=${createHmac('sha256', secret).update(content).digest('hex')}`);
    return expected.length === signature.length && timingSafeEqual(expected, signature);
  };
  const json = (isForm && new URLSearchParams(body.toString()).get('payload')) || body;
  // Of a form, GitHub signs the whole body and Gitea only the payload.
  if (!signs(body) && (json === body || !signs(json))) {
    throw new PullwrightError(
      'unauthenticated',
      "The delivery's signature is wrong or missing; give the webhook the same secret as GH_WEBHOOK_SECRET.",
    );
  }
  try {
    return JSON.parse(json.toString());
  } catch (cause) {
    const message = "The delivery is not JSON; set the webhook's content type to application/json.";
    throw new PullwrightError('invalid_input', message, { cause });
  }
}
