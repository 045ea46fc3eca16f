import type { Dispatcher } from 'undici';
import type { Environment } from '../config/index.js';
import { destinationOf } from './address.js';
import { readProxies } from './proxies.js';
import { trustedAuthorities } from './trust.js';

/** `fetch`, except that the caller follows redirects: the next address may need another route. */
export type HttpClient = (url: string | URL, init?: Omit<RequestInit, 'redirect'>) => Promise<Response>;

const UNTRUSTED = /SELF_SIGNED_CERT|UNABLE_TO_VERIFY_LEAF_SIGNATURE|UNABLE_TO_GET_ISSUER_CERT/;

/** For the service's own requests. It takes the route that git takes, and trusts the authorities that git trusts. */
export function createHttpClient(environment: Environment): HttpClient {
  const proxies = readProxies(environment);
  const secureContext = trustedAuthorities(environment);
  const dispatchers = new Map<string, Dispatcher>();

  function proxyFor(url: URL): URL | undefined {
    const destination = destinationOf(url);
    if (destination && proxies.isExempt(destination)) return undefined;
    return (url.protocol === 'https:' ? proxies.https : proxies.http) ?? proxies.fallback();
  }

  return async (address, init) => {
    const { Agent, ProxyAgent, fetch } = await import('undici');
    const url = new URL(address);
    const proxy = proxyFor(url);
    const route = `${url.protocol} ${proxy}`;
    // Any TLS options, even empty ones, make undici speak TLS to a SOCKS proxy.
    const tlsFor = ({ protocol }: URL) => (protocol === 'https:' ? { secureContext: secureContext() } : undefined);
    const dispatcher =
      dispatchers.get(route) ??
      (proxy
        ? // Plain HTTP is not tunnelled, since most proxies allow CONNECT only to port 443.
          new ProxyAgent({ uri: proxy.href, proxyTunnel: false, requestTls: tlsFor(url), proxyTls: tlsFor(proxy) })
        : new Agent({ connect: tlsFor(url) }));
    dispatchers.set(route, dispatcher);
    const options = { ...init, redirect: 'manual', dispatcher } as Parameters<typeof fetch>[1];
    return (await fetch(url, options).catch((error) => {
      throw explained(error, proxy);
    })) as unknown as Response;
  };
}

/** `fetch` says only "fetch failed", and keeps the reason in a chain of causes. */
function explained(error: Error, proxy: URL | undefined): Error {
  let root: NodeJS.ErrnoException = error;
  while (root.cause instanceof Error) root = root.cause;
  if (root === error) return error;
  const route = proxy ? `, through the proxy ${proxy.host}` : '';
  const remedy = UNTRUSTED.test(String(root.code)) ? "; set SSL_CERT_FILE to its authority's certificate" : '';
  return new Error(`${root.message || root.code}${route}${remedy}`, { cause: error });
}
