import { PullwrightError } from '../../contract/index.js';

const SCP_FORM = /^[\w.-]+@([^:/@]+):\/?([^@]+)$/;
const SCHEME = /^[a-z][a-z+]*:\/\//i;
const SEGMENT = /^(?!\.+$)[\w.-]+$/;

export const isAddress = (source: string) => SCHEME.test(source) || SCP_FORM.test(source);

/** Refuses before anything can store or print the source. `git@` in an SSH address is no secret. */
export function refuseCredentials(source: string): void {
  const inAddress = /^(?:(?:git\+)?https?:\/\/[^/]*|(?:[a-z+]+:\/\/)?[^/:@]+:(?!\/\/|\d+\/)[^@]*)@/i;
  if (!inAddress.test(source) && !/[?&](?:access_|private_)?token=/i.test(source)) return;
  const message =
    'That address holds a login or token; give it without, and put the token in GH_TOKEN, GITEA_TOKEN or GITLAB_TOKEN.';
  throw new PullwrightError('invalid_input', message);
}

/** How many segments a repository's path has on a forge. */
interface Depth {
  max: number;
  /** The segment after which an address goes on to a page of the repository, where paths have no fixed depth. */
  pageMark?: string;
}

const OWNER_AND_NAME: Depth = { max: 2 };

function pathOf(segments: string[], { max, pageMark }: Depth): string | null {
  const end = segments.indexOf(pageMark ?? '');
  const path = segments.slice(0, Math.min(max, end < 0 ? max : end)).join('/');
  const names = path.replace(/\.git$/i, '').split('/');
  return names.length >= 2 && names.every((name) => SEGMENT.test(name)) ? names.join('/') : null;
}

const segmentsOf = (path: string) => path.split('/').filter(Boolean);
const withoutWww = (host: string) => host.toLowerCase().replace(/^www\./, '');

/** A repository's path from any way of writing one of the forge at `webUrl`; null for another host's. */
export function hostedName(source: string, webUrl: string, depth = OWNER_AND_NAME): string | null {
  const typed = segmentsOf(source);
  const forge = new URL(webUrl);
  const startsWithHost = typed.length > 2 && withoutWww(typed[0] ?? '') === withoutWww(forge.host);
  if (!isAddress(source) && !startsWithHost && typed.length <= depth.max) {
    return source.startsWith('/') ? null : pathOf(typed, depth);
  }
  const address = isAddress(source) ? source.replace(SCP_FORM, 'ssh://$1/$2') : `${forge.protocol}//${source}`;
  if (source.startsWith('/') || !URL.canParse(address)) return null;
  const url = new URL(address);
  if (withoutWww(url.hostname) !== withoutWww(forge.hostname)) return null;
  const segments = segmentsOf(url.pathname);
  // SSH has a port of its own, and no sub-path.
  if (/^(ssh|git|git\+ssh):$/.test(url.protocol)) return pathOf(segments.slice(-depth.max), depth);
  const prefix = segmentsOf(forge.pathname);
  const underPrefix = prefix.every((segment, index) => segment.toLowerCase() === segments[index]?.toLowerCase());
  const sameService = /^https?:$/.test(url.protocol) && url.port === forge.port && underPrefix;
  return sameService ? pathOf(segments.slice(prefix.length), depth) : null;
}
