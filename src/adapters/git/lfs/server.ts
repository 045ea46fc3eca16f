import { z } from 'zod';
import { messageOf, PullwrightError } from '../../../contract/index.js';
import type { HttpClient } from '../../../platform/http/index.js';
import type { Remote } from '../types.js';
import type { LfsObject } from './pointers.js';
import { type Content, LfsRefusal, type LfsStore } from './store.js';

const MEDIA_TYPE = 'application/vnd.git-lfs+json';
const JSON_HEADERS = { accept: MEDIA_TYPE, 'content-type': MEDIA_TYPE };
/** Git LFS's own, and the most that GitHub takes. */
const BATCH_SIZE = 100;
const MAX_REDIRECTS = 3;
const BATCH_DEADLINE_MS = 60_000;
const TRANSFER_DEADLINE_MS = 60 * 60_000;

const actionSchema = z.object({ href: z.url(), header: z.record(z.string(), z.string()).nullish() });
const batchSchema = z.object({
  objects: z.array(
    z.object({
      oid: z.string(),
      actions: z.record(z.string(), actionSchema).nullish(),
      error: z.object({ code: z.number(), message: z.string() }).nullish(),
    }),
  ),
});

type Action = z.infer<typeof actionSchema>;

/** A forge's LFS batch API, with basic transfers. The host needs no `git-lfs` for it. */
export class LfsServer implements LfsStore {
  private readonly endpoint: URL;

  constructor(
    private readonly http: HttpClient,
    private readonly remote: Remote,
  ) {
    this.endpoint = new URL(`${remote.url.replace(/(\.git)?\/?$/, '')}.git/info/lfs/objects/batch`);
  }

  async download(objects: LfsObject[], take: (object: LfsObject, content: Content) => Promise<void>): Promise<void> {
    for await (const { object, actions } of this.batches('download', objects)) {
      if (!actions?.download) continue;
      const { body } = await this.request(actions.download, { method: 'GET' });
      if (body) await take(object, this.received(body));
    }
  }

  async upload(objects: LfsObject[], branch: string, contentOf: (object: LfsObject) => Content): Promise<void> {
    for await (const { object, actions, error } of this.batches('upload', objects, { name: `refs/heads/${branch}` })) {
      if (error) throw new LfsRefusal(error.message);
      // With no action, the server has it already.
      if (!actions?.upload) continue;
      const headers = { 'content-type': 'application/octet-stream', 'content-length': String(object.size) };
      await (await this.request(actions.upload, { method: 'PUT', headers, body: contentOf(object) })).body?.cancel();
      if (!actions.verify) continue;
      const verify = { method: 'POST', headers: JSON_HEADERS, body: JSON.stringify(object) };
      await (await this.request(actions.verify, verify)).body?.cancel();
    }
  }

  private async *batches(operation: 'download' | 'upload', all: LfsObject[], ref?: { name: string }) {
    for (let start = 0; start < all.length; start += BATCH_SIZE) {
      const objects = all.slice(start, start + BATCH_SIZE).map(({ oid, size }) => ({ oid, size }));
      const body = JSON.stringify({ operation, transfers: ['basic'], ref, objects });
      const init = { method: 'POST', headers: JSON_HEADERS, body };
      const response = await this.request({ href: this.endpoint.href }, init, BATCH_DEADLINE_MS);
      const answers = batchSchema.safeParse(await response.json().catch(() => null)).data?.objects;
      for (const object of objects) {
        const answer = answers?.find(({ oid }) => oid === object.oid);
        if (!answer) throw new LfsRefusal('the server does not answer as an LFS server does');
        yield { ...answer, object };
      }
    }
  }

  private async request(
    { href, header }: Action,
    init: { method: string; headers?: Record<string, string>; body?: string | Content },
    deadlineMs = TRANSFER_DEADLINE_MS,
    redirects = 0,
  ): Promise<Response> {
    const headers = new Headers({ ...init.headers });
    // The forge's token never goes to the storage that the forge names.
    const authorization = new URL(href).origin === this.endpoint.origin && (await this.remote.authorization?.());
    if (authorization) headers.set('authorization', authorization);
    for (const [name, value] of Object.entries(header ?? {})) headers.set(name, value);
    // GitLab asks for chunks by this header, which `fetch` refuses to send; a stated length does as well.
    headers.delete('transfer-encoding');
    const options = { ...init, headers: Object.fromEntries(headers), duplex: 'half' } as RequestInit;
    const response = await this.http(href, { ...options, signal: AbortSignal.timeout(deadlineMs) }).catch((error) => {
      throw this.unavailable(messageOf(error));
    });
    if (response.ok) return response;

    const { status } = response;
    const said = (await response.text().catch(() => ''))
      .replace(/<[^>]*>|\s+/g, ' ')
      .trim()
      .slice(0, 300);
    const location = response.headers.get('location');
    if (location && init.method === 'GET' && redirects < MAX_REDIRECTS) {
      return this.request({ href: new URL(location, href).href }, init, deadlineMs, redirects + 1);
    }
    const isTransient = status === 408 || status === 429 || (status >= 500 && ![501, 507, 509].includes(status));
    throw isTransient ? this.unavailable(`HTTP ${status}`) : new LfsRefusal(`HTTP ${status} ${said}`.trim());
  }

  private async *received(body: AsyncIterable<Uint8Array>): Content {
    try {
      for await (const chunk of body) yield Buffer.from(chunk);
    } catch (error) {
      throw this.unavailable(messageOf(error));
    }
  }

  private unavailable(reason: string): PullwrightError {
    const message = `Could not reach Git LFS at ${this.remote.url} (${reason}); check the network.`;
    return new PullwrightError('git_unavailable', message);
  }
}
