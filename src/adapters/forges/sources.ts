import { PullwrightError } from '../../contract/index.js';

const SCP_FORM = /^[\w.-]+@([^:/@]+):\/?([^@]+)$/;
const SCHEME = /^[a-z][a-z+]*:\/\//i;
const SEGMENT = /^(?!\.+$)[\w.-]+$/;

export const isAddress = (source: string) => SCHEME.test(source) || SCP_FORM.test(source);

/** Refuses before anything can store or print the source. `git@` in an SSH address is no secret. */
export function refuseCredentials(source: string): void {
  const inAddress = /^(?:(?:git\+)?https?:\/\/[^/]*|(?:[a-z+]+:\/\/)?[^/:@]+:(?!\/\/|\d+\/)[^@]*)@/i;
  if (!inAddress.test(source) && !/[?&](?:access_|private_)?token=/i.test(source)) return;
  const message = 'That address holds a login or token; give it without, and put the token in GH_TOKEN or GITEA_TOKEN.';
  throw new PullwrightError('invalid_input', message);
}

function ownerAndName([owner = '', repository = '']: string[]): string | null {
  const name = repository.replace(/\.git$/i, '');
  return SEGMENT.test(owner) && SEGMENT.test(name) ? `${owner}/${name}` : null;
}

const segmentsOf = (path: string) => path.split('/').filter(Boolean);
const withoutWww = (host: string) => host.toLowerCase().replace(/^www\./, '');

/** `owner/name` from any way of writing a repository of the forge at `webUrl`; null for another host's. */
export function hostedName(source: string, webUrl: string): string | null {
  const typed = segmentsOf(source);
  if (!isAddress(source) && typed.length <= 2) return source.startsWith('/') ? null : ownerAndName(typed);
  const forge = new URL(webUrl);
  const address = isAddress(source) ? source.replace(SCP_FORM, 'ssh://$1/$2') : `${forge.protocol}//${source}`;
  if (source.startsWith('/') || !URL.canParse(address)) return null;
  const url = new URL(address);
  if (withoutWww(url.hostname) !== withoutWww(forge.hostname)) return null;
  const segments = segmentsOf(url.pathname);
  // SSH has a port of its own, and no sub-path.
  if (/^(ssh|git|git\+ssh):$/.test(url.protocol)) return ownerAndName(segments.slice(-2));
  const prefix = segmentsOf(forge.pathname);
  const underPrefix = prefix.every((segment, index) => segment.toLowerCase() === segments[index]?.toLowerCase());
  const sameService = /^https?:$/.test(url.protocol) && url.port === forge.port && underPrefix;
  return sameService ? ownerAndName(segments.slice(prefix.length)) : null;
}
