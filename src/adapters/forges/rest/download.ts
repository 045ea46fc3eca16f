import { PullwrightError } from '../../../contract/index.js';
import type { Attachment } from '../../trackers/index.js';
import { failureOf, unreachable } from './failures.js';
import { MAX_REDIRECTS, redirectOf } from './redirects.js';
import type { Scope } from './scope.js';

/** Files and logs are larger than the API's answers. */
const TIMEOUT_FACTOR = 4;

/** Null for what is absent, or lies where `mayVisit` does not allow. Only the forge's own origins get the token. */
async function open(scope: Scope, address: string, mayVisit: (url: URL) => boolean): Promise<Response | null> {
  const { http, baseUrl, credentials, wording, timeoutMs } = scope.api.options;
  const own = [baseUrl, scope.webUrl].map((url) => new URL(url).origin);
  const signal = AbortSignal.timeout(timeoutMs * TIMEOUT_FACTOR);
  let url = new URL(address);
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const isOwn = own.includes(url.origin);
    if (!isOwn && !mayVisit(url)) return null;
    const headers = isOwn ? { authorization: `token ${await credentials.token()}` } : undefined;
    const response = await http(url, { headers, signal });
    if (response.ok) return response;
    await response.body?.cancel();
    if (response.status === 404 || response.status === 410) return null;
    const next = redirectOf(response, url);
    const answer = { status: response.status, headers: Object.fromEntries(response.headers), data: null };
    if (!next) throw failureOf(answer, `GET ${url.pathname}`, wording);
    url = next;
  }
  return null;
}

function explained<Value>(scope: Scope, transfer: () => Promise<Value>): Promise<Value> {
  return transfer().catch((error: unknown) => {
    throw error instanceof PullwrightError ? error : unreachable(scope.api.options.wording, scope.webUrl, error);
  });
}

export function downloadFile(scope: Scope, address: string, maxBytes: number, mayVisit: (url: URL) => boolean) {
  return explained(scope, async (): Promise<Attachment | null> => {
    const response = await open(scope, address, mayVisit);
    if (!response?.body) return null;
    const contentType = response.headers.get('content-type')?.split(';')[0] ?? 'application/octet-stream';
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body) {
      // A forge serves no upload as a page: this is its sign-in form.
      if (contentType === 'text/html') return null;
      size += chunk.length;
      if (size > maxBytes) {
        throw new PullwrightError('too_large', `An attachment is larger than ${maxBytes} bytes; attach a smaller one.`);
      }
      chunks.push(chunk);
    }
    const name = /filename="([^"]+)"/.exec(response.headers.get('content-disposition') ?? '')?.[1] ?? null;
    return { name, contentType, data: Buffer.concat(chunks) };
  });
}

/** The end of a CI job's log, however long it is. The forge may keep it at any address that is as secure as its own. */
export function downloadLog(scope: Scope, address: string, maxBytes: number): Promise<string | null> {
  const mayVisit = (url: URL) => url.protocol === 'https:' || url.protocol === new URL(address).protocol;
  return explained(scope, async () => {
    const response = await open(scope, address, mayVisit);
    if (!response?.body) return null;
    if (response.headers.get('content-type')?.startsWith('text/html')) return response.body.cancel().then(() => null);
    let tail = Buffer.alloc(0);
    for await (const chunk of response.body) {
      const joined = Buffer.concat([tail, chunk]);
      tail = joined.subarray(Math.max(0, joined.length - maxBytes));
    }
    return new TextDecoder().decode(tail);
  });
}

/** Where one of the forge's pages leads, after its redirects; null when it is absent. */
export function finalAddress(scope: Scope, address: string): Promise<string | null> {
  return explained(scope, async () => {
    const response = await open(scope, address, () => false);
    await response?.body?.cancel();
    return response?.url ?? null;
  });
}

export function downloadJobLog(scope: Scope, jobId: number, maxBytes: number): Promise<string | null> {
  return downloadLog(scope, `${scope.api.options.baseUrl}/repos/${scope.name}/actions/jobs/${jobId}/logs`, maxBytes);
}
