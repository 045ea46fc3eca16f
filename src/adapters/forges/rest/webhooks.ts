import { createHmac, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import { PullwrightError } from '../../../contract/index.js';
import type { Webhooks } from '../adapter.js';

const numbered = z.object({ number: z.int32().positive(), pull_request: z.unknown().optional() }).nullish().catch(null);
const deliverySchema = z.object({
  repository: z.object({ full_name: z.string().min(1) }),
  issue: numbered,
  pull_request: numbered,
});

/** Deliveries as GitHub makes and signs them, which Gitea and Forgejo do too. `eventHeaders` tell the sender. */
export function hubWebhooks(eventHeaders: string[]): Webhooks {
  return {
    isSender: (headers) => eventHeaders.some((name) => headers.has(name)),
    read(secret, headers, body) {
      const { data } = deliverySchema.safeParse(verifiedPayload(secret, headers, body));
      if (!data) return null;
      const { issue, repository } = data;
      const pull = data.pull_request ?? (issue?.pull_request ? issue : null);
      const about = pull ? { pullNumber: pull.number } : issue ? { issueKey: String(issue.number) } : null;
      return { name: repository.full_name, about };
    },
  };
}

/** Over the bytes as they came. */
function isSigned(secret: string, headers: Headers, body: Buffer): boolean {
  const given = Buffer.from(headers.get('x-hub-signature-256') ?? '');
  const expected = Buffer.from(`sha256=${createHmac('sha256', secret).update(body).digest('hex')}`);
  return secret !== '' && given.length === expected.length && timingSafeEqual(given, expected);
}

function verifiedPayload(secret: string, headers: Headers, body: Buffer): unknown {
  const isForm = headers.get('content-type')?.toLowerCase().startsWith('application/x-www-form-urlencoded');
  const formField = isForm && new URLSearchParams(body.toString()).get('payload');
  const json = formField ? Buffer.from(formField) : body;
  // Of a form, GitHub signs the whole body and Gitea only the payload.
  if (![...new Set([body, json])].some((signed) => isSigned(secret, headers, signed))) {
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
