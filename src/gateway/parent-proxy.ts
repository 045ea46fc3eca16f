import { isIP } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import ipaddr from 'ipaddr.js';
import type { Environment } from '../config/index.js';
import { PullwrightError } from '../model/index.js';
import { type Destination, isLoopback, parseAuthority } from './address.js';
import { gatewayVariables } from './variables.js';

/** The worker's own proxy for a destination, or null to go there directly. */
export type ParentProxies = (destination: Destination, kind: 'tunnel' | 'plain') => URL | null;

export function parentProxies(environment: Environment): ParentProxies {
  const values = environment.read(gatewayVariables);
  const read = (name: Exclude<keyof typeof values, 'NO_PROXY' | 'no_proxy'>) => proxyAddress(name, values[name]);
  const plain = read('http_proxy') ?? read('HTTP_PROXY');
  const proxies = { plain, tunnel: read('https_proxy') ?? read('HTTPS_PROXY') ?? plain };
  const exceptions = [...values.no_proxy, ...values.NO_PROXY].flatMap((entry) => entry.split(/\s+/));
  return (destination, kind) => {
    const proxy = proxies[kind];
    if (!proxy || isLoopback(destination.host)) return null;
    return exceptions.some((entry) => exempts(entry, destination)) ? null : proxy;
  };
}

/** Like curl, takes `proxy:3128` to mean `http://proxy:3128`. The error leaves out the value, which may hold a password. */
function proxyAddress(name: string, value: string | undefined): URL | undefined {
  if (!value) return undefined;
  const text = value.includes('://') ? value : `http://${value}`;
  if (/^https?:/i.test(text) && URL.canParse(text)) return new URL(text);
  throw new PullwrightError('invalid_config', `${name} is not valid; set it to the http or https address of a proxy.`);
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
