import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import type { WebhookHint } from './types.js';

/** Over the bytes as they came. Gitea and Forgejo sign as GitHub does. */
export function verifyWebhookSignature(secret: string, headers: Headers, body: Buffer): boolean {
  const given = Buffer.from(headers.get('x-hub-signature-256') ?? '');
  const expected = Buffer.from(`sha256=${createHmac('sha256', secret).update(body).digest('hex')}`);
  return secret !== '' && given.length === expected.length && timingSafeEqual(given, expected);
}

const numbered = z.object({ number: z.int32().positive() }).nullish().catch(null);
const deliverySchema = z.object({
  repository: z.object({ full_name: z.string().min(1) }),
  issue: numbered,
  pull_request: numbered,
});

export function hintOf(forge: string, headers: Headers, payload: unknown): WebhookHint | null {
  const { data } = deliverySchema.safeParse(payload);
  if (!data) return null;
  const id = ['x-github-delivery', 'x-gitea-delivery', 'x-forgejo-delivery']
    .map((name) => headers.get(name))
    .find(Boolean);
  return {
    deliveryId: id ?? createHash('sha256').update(JSON.stringify(payload)).digest('hex'),
    repository: { forge, name: data.repository.full_name },
    number: (data.issue ?? data.pull_request)?.number ?? null,
  };
}
