import { PullwrightError } from '../../../contract/index.js';
import { linksIn } from '../../forges/index.js';
import type { Attachment, Tracker } from '../types.js';
import type { LinearApi } from './api.js';

/** Files are larger than the API's answers. */
const TIMEOUT_FACTOR = 4;

/** Linear serves uploads to those who send their key. With another API address, the key goes to that host alone. */
export function uploadsOf(api: LinearApi): Pick<Tracker, 'attachmentLinks' | 'attachment'> {
  const { url, http, timeoutMs } = api.options;
  const { origin } = new URL(url);
  const root = origin === 'https://api.linear.app' ? 'https://uploads.linear.app/' : `${origin}/uploads/`;
  const isUpload = (link: string) => URL.canParse(link) && new URL(link).href.startsWith(root);

  async function download(link: string, maxBytes: number): Promise<Attachment | null> {
    const signal = AbortSignal.timeout(timeoutMs * TIMEOUT_FACTOR);
    const { ok, status, body, headers } = await http(link, { headers: { authorization: api.key }, signal });
    if (!ok || !body) {
      await body?.cancel();
      // Anyone can link to a file of another workspace, so a refusal says nothing about our key.
      if (status < 500 && status !== 429) return null;
      throw new Error(`HTTP ${status} for an upload`);
    }
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of body) {
      size += chunk.length;
      if (size > maxBytes) {
        throw new PullwrightError('too_large', `An attachment is larger than ${maxBytes} bytes; attach a smaller one.`);
      }
      chunks.push(chunk);
    }
    return {
      name: /filename="([^"]+)"/.exec(headers.get('content-disposition') ?? '')?.[1] ?? null,
      contentType: headers.get('content-type')?.split(';')[0] ?? 'application/octet-stream',
      data: Buffer.concat(chunks),
    };
  }

  return {
    attachmentLinks: (text) => linksIn(text).filter(isUpload),
    async attachment(_key, link, maxBytes) {
      if (!isUpload(link)) return null;
      return download(link, maxBytes).catch((error: unknown) => {
        throw error instanceof PullwrightError ? error : api.unreachable(error);
      });
    },
  };
}
