import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { PullwrightError } from '../../contract/index.js';
import type { Environment } from '../config/index.js';
import { type Destination, parseAuthority } from './address.js';
import { httpVariables } from './variables.js';

export function readProxies(environment: Environment) {
  const values = environment.read(httpVariables);
  const read = (name: Exclude<keyof typeof values, 'NO_PROXY' | 'no_proxy'>) => proxyAddress(name, values[name]);
  const exceptions = [...values.no_proxy, ...values.NO_PROXY].flatMap((entry) => entry.split(/\s+/));
  // With socks5h the proxy looks the name up, which is what undici always asks of it.
  const all = (values.all_proxy ?? values.ALL_PROXY)?.replace(/^socks5h:/i, 'socks5:');
  return {
    http: read('http_proxy') ?? read('HTTP_PROXY'),
    https: read('https_proxy') ?? read('HTTPS_PROXY'),
    /** Read only when it is needed, since it is often set for other programs. */
    fallback: () => (all?.startsWith('socks5://') && URL.canParse(all) ? new URL(all) : proxyAddress('ALL_PROXY', all)),
    isExempt: (destination: Destination) => exceptions.some((entry) => exempts(entry, destination)),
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
