import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import pRetry from 'p-retry';
import { hasCode, PullwrightError } from '../../../contract/index.js';
import type { Logger } from '../../../platform/config/index.js';
import type { HttpClient } from '../../../platform/http/index.js';
import { type Answer, failureOf, rateLimited, tolerate, unreachable, type Wording } from './failures.js';
import { loadOctokit } from './octokit.js';
import { fetchWithinOrigin } from './redirects.js';
import { remember } from './remember.js';

export type RequestParameters = Record<string, unknown>;

export interface Credentials {
  token(): Promise<string>;
  /** Drops a token that was refused, so that the next one is new. Absent where there is no other. */
  forget?(token: string): void;
}

export interface ApiOptions {
  http: HttpClient;
  baseUrl: string;
  wording: Wording;
  credentials: Credentials;
  logger: Logger;
  pageSize: { parameter: string; size: number };
  timeoutMs: number;
  writeSpacingMs?: number;
}

const ETAG_CACHE_CHARACTERS = 16_000_000;
/** A longer rate limit is the caller's to wait out, without holding a worker. */
const MAX_PAUSE_MS = 5000;

/** A forge's REST API. Paths are Octokit's templates, so whatever fills them is escaped. */
export class Api {
  private readonly octokit = remember(async () => new (await loadOctokit()).Octokit({ baseUrl: this.options.baseUrl }));
  private readonly cache = new LRUCache<string, Answer>({
    max: 5000,
    maxSize: ETAG_CACHE_CHARACTERS,
    sizeCalculation: (answer) => JSON.stringify(answer).length,
  });
  readonly turns = new Map<string, Promise<unknown>>();
  private limitedUntil = 0;
  private nextWriteAt = 0;

  constructor(readonly options: ApiOptions) {}

  async get<Data>(path: string, parameters: RequestParameters = {}): Promise<Data> {
    return (await this.read(path, parameters)).data as Data;
  }

  find<Data>(path: string, parameters: RequestParameters = {}): Promise<Data | null> {
    return this.get<Data>(path, parameters).catch(tolerate(404, 410));
  }

  /** Every page. `within` names the field that holds the items, where the answer is not the list itself. */
  async list<Item>(path: string, parameters: RequestParameters = {}, within?: string): Promise<Item[]> {
    const { parameter, size } = this.options.pageSize;
    const items: Item[] = [];
    let position: RequestParameters | null = { page: 1 };
    for (let page = 1; position; page++) {
      const { data, headers } = await this.read(path, { ...parameters, [parameter]: size, ...position });
      const found = ((within ? (data as RequestParameters)[within] : data) ?? []) as Item[];
      items.push(...found);
      // Only the link's query is used: its host may not be the configured one.
      const next = /<[^>?]*\?([^>]*)>;\s*rel="next"/.exec(String(headers.link))?.[1];
      const total = Number(headers['x-total-count']);
      // A full last page stays "not modified" when another appears behind it, so it is never taken as the end.
      const more = found.length > 0 && (Number.isNaN(total) ? found.length === size : items.length < total);
      position = next ? Object.fromEntries(new URLSearchParams(next)) : more ? { page: page + 1 } : null;
    }
    return items;
  }

  /** Sent once: when the answer is lost, only the caller can find out whether it took effect. */
  async write<Data>(route: string, parameters: RequestParameters = {}): Promise<Data> {
    const wait = Math.max(0, this.nextWriteAt - Date.now());
    this.nextWriteAt = Date.now() + wait + (this.options.writeSpacingMs ?? 0);
    if (this.options.writeSpacingMs) await sleep(wait);
    return (await this.exchange(route, parameters)).data as Data;
  }

  private async read(path: string, parameters: RequestParameters): Promise<Answer> {
    const key = JSON.stringify([path, parameters]);
    const cached = this.cache.get(key);
    const headers = { ...(parameters.headers as object), ...(cached && { 'if-none-match': cached.headers.etag }) };
    const answer = await pRetry(() => this.exchange(`GET ${path}`, { ...parameters, headers }), {
      retries: 2,
      minTimeout: 200,
      shouldRetry: (error) => hasCode(error, 'forge_unavailable'),
    });
    // GitLab drops hidden items after paging, so a page can stay short and unchanged while another appears behind it.
    if (cached && answer.status === 304)
      return { ...cached, headers: { ...cached.headers, link: answer.headers.link ?? cached.headers.link } };
    // Other media types hold signed links, which expire.
    if (answer.headers.etag && !parameters.headers) this.cache.set(key, answer);
    return answer;
  }

  /** One request, with no cache. Only a refused token or a brief limit, which mean that nothing was done, make a second. */
  async exchange(route: string, parameters: RequestParameters, mayRepeat = true): Promise<Answer> {
    const { credentials, wording, logger } = this.options;
    const pauseMs = this.limitedUntil - Date.now();
    if (pauseMs > MAX_PAUSE_MS) throw rateLimited(wording, pauseMs);
    if (pauseMs > 0) await sleep(pauseMs);
    if (leavesItsPath(route, parameters)) throw failureOf({ status: 404, headers: {}, data: null }, route, wording);
    const token = await credentials.token();
    const { method, url } = (await this.octokit()).request.endpoint(route, parameters);
    const request = `${method} ${new URL(url).pathname}`;
    const answer = await this.send(route, parameters, token);
    logger.debug({ request, status: answer.status }, 'forge request');
    if (answer.status < 300 || answer.status === 304) return this.checked(answer);
    if (answer.status === 401 && mayRepeat && credentials.forget) {
      credentials.forget(token);
      return this.exchange(route, parameters, false);
    }
    const failure = failureOf(answer, request, wording);
    if (failure.retryAfterMs) this.limitedUntil = Date.now() + failure.retryAfterMs;
    if (mayRepeat && hasCode(failure, 'forge_rate_limited')) return this.exchange(route, parameters, false);
    throw failure;
  }

  private async send(route: string, parameters: RequestParameters, token: string): Promise<Answer> {
    const octokit = await this.octokit();
    const fetch = (url: string, init: RequestInit) => fetchWhole(this.options.http, url, init);
    try {
      return await octokit.request(route, {
        ...parameters,
        headers: { ...(parameters.headers as object), authorization: `Bearer ${token}` },
        request: { fetch, signal: AbortSignal.timeout(this.options.timeoutMs) },
      });
    } catch (error) {
      const { response } = error as { response?: Answer };
      if (response) return response;
      throw unreachable(this.options.wording, this.options.baseUrl, error);
    }
  }

  private checked(answer: Answer): Answer {
    if (typeof answer.data !== 'string' || answer.data === '') return answer;
    const { wording, baseUrl } = this.options;
    const message = `${baseUrl} does not answer like ${wording.forge}'s API; check ${wording.urlVariable}.`;
    throw new PullwrightError('forge_unavailable', message);
  }
}

/** No escaping keeps a name like `..` in its place in a URL, and no branch or user has one. */
function leavesItsPath(route: string, parameters: RequestParameters): boolean {
  return [...route.matchAll(/\{(\w+)\}/g)].some(([, name = '']) => /^\.{0,2}$/.test(String(parameters[name])));
}

/** Octokit reads an answer that breaks off as an empty one, which would pass for an empty list. */
async function fetchWhole(http: HttpClient, url: string, init: RequestInit): Promise<Response> {
  const body = typeof init.body === 'string' ? asAscii(init.body) : init.body;
  const response = await fetchWithinOrigin(http, url, { ...init, body });
  return new Response(response.body && (await response.arrayBuffer()), response);
}

/** Gitea 1.25 garbles a character of several bytes that straddles two reads of a request; an escape survives. */
function asAscii(json: string): string {
  return json.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
