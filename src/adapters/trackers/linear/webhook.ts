import { z } from 'zod';
import { messageOf, PullwrightError } from '../../../contract/index.js';
import type { TrackerHint } from '../types.js';
import { splitScope } from './scope.js';
import { ISSUE_KEY } from './wire.js';

const payloadSchema = z.object({
  type: z.enum(['Issue', 'Comment']),
  url: z.string().nullish(),
  data: z.object({ identifier: z.string().nullish(), issue: z.object({ identifier: z.string().nullish() }).nullish() }),
});

/** The SDK checks the signature, and that the delivery is less than a minute old. */
export async function readDelivery(secret: string, headers: Headers, body: Buffer): Promise<TrackerHint | null> {
  const { LinearWebhookClient } = await import('@linear/sdk/webhooks');
  let signed: unknown;
  try {
    signed = new LinearWebhookClient(secret).parseData(body, headers.get('linear-signature') ?? '');
  } catch (error) {
    const remedy = "set LINEAR_WEBHOOK_SECRET to the webhook's signing secret, and check this machine's clock";
    throw new PullwrightError('unauthenticated', `Linear's delivery is refused (${messageOf(error)}); ${remedy}.`);
  }
  const { data, url } = payloadSchema.safeParse(signed).data ?? {};
  const issueKey = data?.identifier ?? data?.issue?.identifier ?? url?.match(/\/issue\/([^/#?]+)/)?.[1];
  if (!issueKey || !ISSUE_KEY.test(issueKey)) return null;
  // Every project of the team is told: the issue may just have left one.
  return { issueKey, concerns: ({ project }) => issueKey.startsWith(`${splitScope(project).teamKey}-`) };
}
