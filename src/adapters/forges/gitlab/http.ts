import type { HttpClient } from '../../../platform/http/index.js';

/** GitLab's `message` is a text, a list of texts, or such lists by field. */
function flattened(message: unknown): string {
  if (Array.isArray(message)) return message.map(flattened).join(', ');
  if (typeof message !== 'object' || !message) return String(message ?? '');
  return Object.entries(message)
    .map(([field, faults]) => `${field} ${flattened(faults)}`)
    .join('; ');
}

/** Lets the shared REST client talk to GitLab, which takes only bearer tokens and has several forms of error. */
export function gitlabHttp(http: HttpClient): HttpClient {
  return async (url, init) => {
    const headers = new Headers(init?.headers);
    const authorization = headers.get('authorization');
    if (authorization) headers.set('authorization', authorization.replace(/^token /, 'Bearer '));
    if (headers.has('accept')) headers.set('accept', 'application/json');
    const response = await http(url, { ...init, headers: Object.fromEntries(headers) });
    if (response.status < 400 || !response.headers.get('content-type')?.includes('json')) return response;
    const body = ((await response.json().catch(() => null)) ?? {}) as Record<string, unknown>;
    const message = flattened(body.message ?? body.error_description ?? body.error);
    return new Response(JSON.stringify({ ...body, message }), response);
  };
}
