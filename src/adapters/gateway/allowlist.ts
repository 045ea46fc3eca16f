import { isIP } from 'node:net';
import { authorityOf, type Destination, parseAuthority } from '../../platform/http/index.js';

export const WEB_PORTS = [80, 443];

interface Entry {
  host: string;
  /** Stands for the hosts under `host`, at any depth, and not for `host` itself. */
  wildcard: boolean;
  port: number | null;
}

/** The entry, or what is wrong with it. */
function parseEntry(written: string): Entry | string {
  const text = written.trim();
  if (text.includes('/')) return 'write a host without a scheme, path or range, such as api.example.com';
  const wildcard = text.startsWith('*.');
  const rest = wildcard ? text.slice(2) : text;
  if (rest.includes('*')) return 'a wildcard must be a whole first label, as in *.example.com';
  const authority = parseAuthority(rest);
  if (!authority) return 'write a host name or an IP address, with an optional port from 1 to 65535';
  if (wildcard && (isIP(authority.host) || !authority.host.includes('.'))) {
    return 'a wildcard needs a domain below the top level, as in *.example.com';
  }
  return { ...authority, wildcard };
}

/** Null for a valid entry; otherwise a clause that names it and says how to write it. */
export function allowlistEntryProblem(entry: string): string | null {
  const parsed = parseEntry(entry);
  return typeof parsed === 'string' ? `${JSON.stringify(entry)} is not an allowlist entry: ${parsed}` : null;
}

/** The shortest entry that allows it. */
export function entryFor(destination: Destination): string {
  const authority = authorityOf(destination);
  return WEB_PORTS.includes(destination.port) ? authority.replace(/:\d+$/, '') : authority;
}

export type Allowlist = (destination: Destination) => boolean;

/** An invalid entry allows nothing. */
export function compileAllowlist(written: string[]): Allowlist {
  const entries = written.map(parseEntry).filter((entry) => typeof entry !== 'string');
  return ({ host, port }) =>
    entries.some(
      (entry) =>
        (entry.port === null ? WEB_PORTS.includes(port) : entry.port === port) &&
        (entry.wildcard ? host.endsWith(`.${entry.host}`) : host === entry.host),
    );
}
