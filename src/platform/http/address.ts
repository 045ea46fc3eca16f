import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

export interface Destination {
  /** As `canonicalHost` spells it. */
  host: string;
  port: number;
}

const HOST_NAME = /^(?=.{1,253}$)[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$/;
const AUTHORITY = /^(\[[^\]]+\]|[^:]+)(?::(\d{1,5}))?$/;

/** One spelling for each host: lower case, Punycode, no final dot, no brackets, and IPv4 for a mapped address. */
export function canonicalHost(text: string): string | null {
  const bracketed = isIP(text) === 6 ? `[${text}]` : text;
  if (/[\s/\\?#@%]|:[^\]]*$/.test(bracketed) || !URL.canParse(`http://${bracketed}`)) return null;
  const host = new URL(`http://${bracketed}`).hostname.replace(/^\[|\]$|\.$/g, '');
  if (isIP(host)) return ipaddr.process(host).toString();
  return HOST_NAME.test(host) ? host : null;
}

/** Reads `host`, `host:port`, `[IPv6]:port` or a bare IPv6 address. */
export function parseAuthority(text: string): { host: string; port: number | null } | null {
  const [, name, digits] = isIP(text) === 6 ? [text, text] : (AUTHORITY.exec(text) ?? []);
  const host = name === undefined ? null : canonicalHost(name);
  const port = digits === undefined ? null : Number(digits);
  return host === null || (port !== null && (port < 1 || port > 65_535)) ? null : { host, port };
}

export function destinationOf(url: URL): Destination | null {
  const host = canonicalHost(url.hostname);
  const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80));
  return host === null || port === 0 ? null : { host, port };
}

export function authorityOf({ host, port }: Destination): string {
  return `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
}

export function isLoopback(host: string): boolean {
  return isIP(host) ? ipaddr.process(host).range() === 'loopback' : /(^|\.)localhost$/.test(host);
}
