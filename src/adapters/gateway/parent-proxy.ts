import { unescape as percentDecode } from 'node:querystring';
import type { Environment } from '../../platform/config/index.js';
import { type Destination, isLoopback, readProxies } from '../../platform/http/index.js';

/** The worker's own proxy for a destination, or null to go there directly. */
export type ParentProxies = (destination: Destination, kind: 'tunnel' | 'plain') => URL | null;

export function parentProxies(environment: Environment): ParentProxies {
  const { http, https = http, isExempt } = readProxies(environment);
  return (destination, kind) => {
    const proxy = kind === 'plain' ? http : https;
    return !proxy || isLoopback(destination.host) || isExempt(destination) ? null : proxy;
  };
}

export function proxyAuthorization({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  const login = Buffer.from(percentDecode(`${username}:${password}`)).toString('base64');
  return { 'proxy-authorization': `Basic ${login}` };
}
