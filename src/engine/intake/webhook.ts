import { verifyWebhookSignature } from '../../adapters/forges/index.js';
import { PullwrightError } from '../../contract/index.js';

/** The payload of a delivery that was signed with the secret. */
export function verifiedPayload(secret: string | undefined, headers: Headers, body: Buffer): unknown {
  if (!secret) throw new PullwrightError('not_found', 'Webhooks are off; set GH_WEBHOOK_SECRET to turn them on.');
  const isForm = headers.get('content-type')?.toLowerCase().startsWith('application/x-www-form-urlencoded');
  const formField = isForm && new URLSearchParams(body.toString()).get('payload');
  const json = formField ? Buffer.from(formField) : body;
  // Of a form, GitHub signs the whole body and Gitea only the payload.
  if (![...new Set([body, json])].some((signed) => verifyWebhookSignature(secret, headers, signed))) {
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
