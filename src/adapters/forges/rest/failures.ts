import { type ErrorCode, messageOf, PullwrightError } from '../../../contract/index.js';

export type ResponseHeaders = Record<string, string | number | undefined>;

export interface Answer {
  status: number;
  headers: ResponseHeaders;
  data: unknown;
}

/** The words for one forge's error messages. */
export interface Wording {
  forge: string;
  urlVariable: string;
  /** The variable or variables that hold the credentials. */
  credentials: string;
  /** What the credentials need, where the forge does not say. */
  permissions: string;
}

/** An answer other than success. Adapters tell cases apart by the forge's own status and text. */
export class Refusal extends PullwrightError {
  readonly status: number;
  readonly detail: string;

  constructor(code: ErrorCode, message: string, answer: { status: number; detail: string; retryAfterMs?: number }) {
    super(code, message, { retryAfterMs: answer.retryAfterMs });
    this.status = answer.status;
    this.detail = answer.detail;
  }
}

export function refusedWith(error: unknown, ...statuses: number[]): error is Refusal {
  return error instanceof Refusal && error.code !== 'forge_rate_limited' && statuses.includes(error.status);
}

/** For `.catch`: these statuses give null. */
export function tolerate(...statuses: number[]) {
  return (error: unknown): null => {
    if (refusedWith(error, ...statuses)) return null;
    throw error;
  };
}

const MINUTE_MS = 60_000;
const MAX_DETAIL_LENGTH = 300;

function detailOf({ status, data }: Answer): string {
  const { message, errors } = (typeof data === 'object' && data ? data : {}) as { message?: string; errors?: unknown };
  const reasons = Array.isArray(errors) ? errors.map((error) => error?.message ?? error?.code ?? String(error)) : [];
  const text = [message, ...reasons].filter(Boolean).join(': ');
  return text.replace(/\s+/g, ' ').slice(0, MAX_DETAIL_LENGTH).replace(/\.$/, '') || `HTTP ${status}`;
}

/** GitHub's order: Retry-After, else the reset time of a spent limit, else a minute. */
export function waitAskedBy(headers: ResponseHeaders): number {
  const retryAfter = String(headers['retry-after']);
  const now = Date.parse(String(headers.date)) || Date.now();
  const reset = isSpent(headers) ? Number(headers['x-ratelimit-reset']) * 1000 - now : Number.NaN;
  const waits = [Number(retryAfter) * 1000, Date.parse(retryAfter) - now, reset];
  return Math.min(Math.max(waits.find(Number.isFinite) ?? MINUTE_MS, 1000), 60 * MINUTE_MS);
}

const isSpent = (headers: ResponseHeaders) => String(headers['x-ratelimit-remaining']) === '0';

export function rateLimited(wording: Wording, retryAfterMs: number): PullwrightError {
  const message = `${wording.forge}'s rate limit is reached; try again in ${Math.ceil(retryAfterMs / 1000)} s.`;
  return new PullwrightError('forge_rate_limited', message, { retryAfterMs });
}

export function unreachable(wording: Wording, baseUrl: string, cause: unknown): PullwrightError {
  const message = `${wording.forge} did not answer at ${baseUrl} (${messageOf(cause)}); check ${wording.urlVariable} and the network.`;
  return new PullwrightError('forge_unavailable', message);
}

export function failureOf(answer: Answer, request: string, wording: Wording): PullwrightError {
  const { status, headers } = answer;
  const { forge, credentials, urlVariable } = wording;
  const detail = detailOf(answer);
  const refusal = (code: ErrorCode, message: string) => new Refusal(code, message, { status, detail });
  const limited = isSpent(headers) || 'retry-after' in headers || /rate limit/i.test(detail);
  if (status === 429 || (status === 403 && limited)) return rateLimited(wording, waitAskedBy(headers));
  if (status >= 500 || status === 408) {
    return refusal('forge_unavailable', `${forge} answered ${request} with ${status}; try again later.`);
  }
  if (status < 400) {
    return refusal('forge_rejected', `${forge} sent ${request} elsewhere; set ${urlVariable} to its own address.`);
  }
  if (status === 401) {
    return refusal('forge_unauthorized', `${forge} does not accept the credentials (${detail}); check ${credentials}.`);
  }
  if (status === 403) {
    const needed = headers['x-accepted-github-permissions'] || wording.permissions;
    return refusal('forge_unauthorized', `${forge} forbids ${request} (${detail}); give ${credentials} ${needed}.`);
  }
  if (status === 404 || status === 410) {
    return refusal('forge_not_found', `${forge} has nothing at ${request}; check that ${credentials} can see it.`);
  }
  return refusal('forge_rejected', `${forge} refused ${request}: ${detail}.`);
}
