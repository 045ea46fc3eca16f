import type { LinearError, LinearGraphQLClient } from '@linear/sdk';
import { hasCode, messageOf, PullwrightError } from '../../../contract/index.js';
import type { HttpClient } from '../../../platform/http/index.js';
import { remember } from '../../forges/index.js';

export interface ApiOptions {
  url: string;
  key: string | undefined;
  http: HttpClient;
  timeoutMs: number;
}

export interface Page<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}
export const PAGE_INFO = 'pageInfo { hasNextPage endCursor }';

type Variables = Record<string, unknown>;

/** Linear charges a query for the size of the page that it asks for, however few come back. Most lists are short. */
const FIRST_PAGE = 10;
const LATER_PAGES = 50;
/** The limits refill steadily, so there is room again long before the time at which they are full. */
const RATE_LIMIT_WAIT_MS = 60_000;
const MAX_WAIT_MS = 3_600_000;
const MAX_DETAIL_LENGTH = 300;

/**
 * Linear's GraphQL API, through the client of its SDK. We write the queries ourselves, because the SDK's models fetch
 * each relation in a request of its own.
 */
export class LinearApi {
  private limitedUntil = 0;
  private readonly turns = new Map<string, Promise<unknown>>();

  /** The SDK is over 3 MB of JavaScript, so it is loaded by the first request. */
  private readonly client = remember(async (): Promise<LinearGraphQLClient> => {
    const {
      key,
      options: { url, http, timeoutMs },
    } = this;
    const { LinearGraphQLClient } = await import('@linear/sdk');
    const fetch = (address: string | URL, init?: RequestInit) =>
      http(address, { ...init, signal: AbortSignal.timeout(timeoutMs) });
    return new LinearGraphQLClient(url, { headers: { Authorization: key }, fetch });
  });

  constructor(readonly options: ApiOptions) {}

  get key(): string {
    if (this.options.key) return this.options.key;
    const remedy = 'set LINEAR_API_KEY to an API key with the Read and Write permissions, and restart the service';
    throw new PullwrightError('invalid_config', `Linear is not set up; ${remedy}.`);
  }

  async request<Data>(document: string, variables: Variables = {}): Promise<Data> {
    if (Date.now() < this.limitedUntil) throw rateLimited(this.limitedUntil - Date.now());
    const client = await this.client();
    try {
      return (await client.rawRequest<Data, Variables>(document, variables)).data as Data;
    } catch (error) {
      throw this.failureOf(error as LinearError);
    }
  }

  /** Runs a mutation whose one field has `success`, and gives that field. */
  async change<Payload = unknown>(document: string, variables: Variables): Promise<Payload> {
    const data = await this.request<Record<string, Payload & { success: boolean }>>(document, variables);
    const [name, payload] = Object.entries(data)[0] ?? [];
    if (payload?.success) return payload;
    throw new PullwrightError('forge_rejected', `Linear did not carry out ${name}, and gave no reason.`);
  }

  /** Every node of a list. The document takes `$first` and `$after`. */
  async all<Data, Node>(document: string, variables: Variables, pageOf: (data: Data) => Page<Node>): Promise<Node[]> {
    const found: Node[] = [];
    let after: string | null = null;
    do {
      const first: number = after ? LATER_PAGES : FIRST_PAGE;
      const { nodes, pageInfo }: Page<Node> = pageOf(await this.request(document, { ...variables, first, after }));
      found.push(...nodes);
      after = pageInfo.hasNextPage ? pageInfo.endCursor : null;
    } while (after);
    return found;
  }

  /** For "look, then create": two at once in this process would both create. */
  inTurn<Value>(key: string, work: () => Promise<Value>): Promise<Value> {
    const turn = (this.turns.get(key) ?? Promise.resolve()).then(work, work);
    this.turns.set(key, turn);
    return turn.finally(() => this.turns.get(key) === turn && this.turns.delete(key));
  }

  unreachable(cause: unknown): PullwrightError {
    const problem = `Linear did not answer at ${this.options.url} (${messageOf(cause)})`;
    return new PullwrightError('forge_unavailable', `${problem}; check LINEAR_API_URL and the network.`);
  }

  /** The status says little: a spent limit comes as 400, and a missing issue as 200. */
  private failureOf(error: LinearError): PullwrightError {
    const { status, errors = [], raw } = error;
    if (status === undefined) return this.unreachable(error);
    const type: string | undefined = errors[0]?.type;
    const [first] = (raw?.response?.errors ?? []) as { message?: string; extensions?: { code?: string } }[];
    const detail = (errors[0]?.message ?? `HTTP ${status}`).slice(0, MAX_DETAIL_LENGTH).replace(/\.$/, '');
    if (status === 429 || type === 'Ratelimited' || first?.extensions?.code === 'RATELIMITED') {
      const askedMs = Number(raw?.response?.headers?.get('retry-after')) * 1000;
      const waitMs = askedMs > 0 ? Math.min(askedMs, MAX_WAIT_MS) : RATE_LIMIT_WAIT_MS;
      this.limitedUntil = Date.now() + waitMs;
      return rateLimited(waitMs);
    }
    if (status === 401 || type === 'AuthenticationError') {
      const message = `Linear does not accept the key (${detail}); check LINEAR_API_KEY.`;
      return new PullwrightError('forge_unauthorized', message);
    }
    if (status === 403 || type === 'Forbidden') {
      const remedy = 'give LINEAR_API_KEY the Read and Write permissions, and access to the team';
      return new PullwrightError('forge_unauthorized', `Linear forbids the request (${detail}); ${remedy}.`);
    }
    if (status >= 500 || status === 408 || ['InternalError', 'NetworkError', 'LockTimeout'].includes(type ?? '')) {
      return new PullwrightError('forge_unavailable', `Linear failed (${detail}); try again later.`);
    }
    if (!first) return this.unreachable(`HTTP ${status}, and no GraphQL`);
    // Its type and code are those of any invalid input.
    if (first.message?.startsWith('Entity not found')) return notFound(detail);
    return new PullwrightError('forge_rejected', `Linear refused the request: ${detail}.`);
  }
}

function rateLimited(retryAfterMs: number): PullwrightError {
  const message = `Linear's rate limit is reached; try again in ${Math.ceil(retryAfterMs / 1000)} s.`;
  return new PullwrightError('forge_rate_limited', message, { retryAfterMs });
}

function notFound(detail: string): PullwrightError {
  return new PullwrightError('forge_not_found', `Linear lacks it (${detail}); check that LINEAR_API_KEY can see it.`);
}

export function present<Value>(value: Value | null, name: string): Value {
  if (value === null) throw notFound(name);
  return value;
}

/** For `.catch`. */
export function nullIfAbsent(error: unknown): null {
  if (hasCode(error, 'forge_not_found')) return null;
  throw error;
}
