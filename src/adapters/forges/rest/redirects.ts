import type { HttpClient } from '../../../platform/http/index.js';

export const MAX_REDIRECTS = 5;

export const redirectOf = (response: Response, from: URL | string): URL | null => {
  const location = response.headers.get('location');
  return location && [301, 302, 303, 307, 308].includes(response.status) ? new URL(location, from) : null;
};

/**
 * Follows redirects within the origin, such as those of a renamed repository, and keeps the method: plain fetch turns
 * a redirected POST into a GET, which would pass for a write that succeeded. Any other redirect is handed back.
 */
export async function fetchWithinOrigin(http: HttpClient, url: string, init: RequestInit): Promise<Response> {
  let current = new URL(url);
  for (let hops = 0; ; hops++) {
    const response = await http(current, init);
    const next = redirectOf(response, current);
    if (next?.origin !== current.origin || hops === MAX_REDIRECTS) return response;
    await response.body?.cancel();
    current = next;
  }
}
