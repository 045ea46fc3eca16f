import { isIP } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import ipaddr from 'ipaddr.js';
import type { Environment } from '../config/index.js';
import { type Destination, isLoopback, parseAuthority } from './address.js';
import { gatewayVariables } from './variables.js';

/** The worker's own proxy for a destination, or null to go there directly. */
export type ParentProxies = (destination: Destination, kind: 'tunnel' | 'plain') => URL | null;

export function parentProxies(environment: Environment): ParentProxies {
  const values = environment.read(gatewayVariables);
  const plain = values.http_proxy ?? values.HTTP_PROXY;
  const proxies = { plain, tunnel: values.https_proxy ?? values.HTTPS_PROXY ?? plain };
  const exceptions = [...values.no_proxy, ...values.NO_PROXY].flatMap((entry) => entry.split(/\s+/));
  return (destination, kind) => {
    const proxy = proxies[kind];
    if (!proxy || isLoopback(destination.host)) return null;
    return exceptions.some((entry) => exempts(entry, destination)) ? null : new URL(proxy);
  };
}

function exempts(entry: string, { host, port }: Destination): boolean {
  if (entry === '*') return true;
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    return isIP(host) !== 0 && ipaddr.parse(host).kind() === range[0].kind() && ipaddr.parse(host).match(range);
  }
  const exempt = parseAuthority(entry.replace(/^\*?\./, ''));
  if (!exempt || (exempt.port ?? port) !== port) return false;
  return host === exempt.host || host.endsWith(`.${exempt.host}`);
}

export function proxyAuthorization({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  const login = Buffer.from(percentDecode(`${username}:${password}`)).toString('base64');
  return { 'proxy-authorization': `Basic ${login}` };
}
