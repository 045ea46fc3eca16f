import type { InboxItem } from '../../contract/index.js';
import type { HttpClient } from '../../platform/http/index.js';

const TIMEOUT_MS = 10_000;
const MAX_RETRY_AFTER_MS = 60 * 60_000;
const MAX_SLACK_TEXT = 3000;

/** In Slack, `<!channel>` pings everyone and `<url|text>` is a disguised link. */
const forSlack = (text: string) =>
  text.slice(0, MAX_SLACK_TEXT).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

const formats = {
  json: ({ read: _read, path: _path, ...item }: InboxItem, url: string | null) => ({ ...item, url }),
  slack: ({ title, body }: InboxItem, url: string | null) => ({
    text: [title, body, url].flatMap((part) => (part ? forSlack(part) : [])).join('\n'),
    mrkdwn: false,
    unfurl_links: false,
  }),
};
export type WebhookFormat = keyof typeof formats;

interface Failure {
  /** Never holds the address, which is a secret. */
  reason: string;
  isTransient: boolean;
  retryAfterMs?: number;
}

export async function post(
  http: HttpClient,
  url: string,
  format: WebhookFormat,
  item: InboxItem,
  publicUrl: string | undefined,
): Promise<Failure | null> {
  const link = publicUrl ? publicUrl + item.path : null;
  const response = await http(url, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', 'X-Pullwright-Delivery': String(item.id) },
    body: JSON.stringify(formats[format](item, link)),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => null);
  if (!response)
    return {
      reason: 'The address did not answer; check it, the network, and any proxy or SSL_CERT_FILE.',
      isTransient: true,
    };
  await response.body?.cancel();
  if (response.ok) return null;
  const { status, headers } = response;
  return {
    reason: `The address answered with HTTP ${status}; check it, and the format.`,
    isTransient: status >= 500 || status === 408 || status === 429,
    retryAfterMs: Math.min(Math.ceil(Number(headers.get('Retry-After')) * 1000) || 0, MAX_RETRY_AFTER_MS),
  };
}
