import semver from 'semver';
import { toolNamed } from './catalog.js';

const MAX_SPEC_LENGTH = 200;
/** Node's LTS lines from 4 on, every second major version. */
const LTS_NAMES = 'argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton lithium'.split(' ');
const RUST_CHANNEL = /^(nightly|beta)(-\d{4}-\d\d-\d\d)?$/;

export const ANY = '*';
export const isChannel = (range: string) => RUST_CHANNEL.test(range);

/** A line becomes LTS late in October: each even one up to 26, and from then on the one that the year names. */
function newestLts(now: Date): number {
  const year = now.getUTCFullYear() - (now.getUTCMonth() < 10 ? 1 : 0);
  return year <= 2026 ? 2 * (year - 2013) : year - 2000;
}

function nodeAlias(text: string, now: Date): { range: string; floating?: boolean } | null {
  const newest = newestLts(now);
  if (/^(node|latest|current|stable)$/.test(text)) return { range: `>=${newest}`, floating: true };
  const back = /^lts(?:\/\*|\/latest|[/-]-?(\d))?$/.exec(text);
  if (back) {
    let line = newest;
    for (let step = 0; step < Number(back[1] ?? 0); step++) line -= line > 26 ? 1 : 2;
    return { range: String(line), floating: true };
  }
  const named = LTS_NAMES.indexOf(text.replace(/^lts[/-]/, ''));
  return named < 0 ? null : { range: String(4 + 2 * named) };
}

/** A version as people write it, as a range. Null for anything else, such as a path, a git ref or an address. */
export function parseSpec(
  tool: string,
  written: string,
  now = new Date(),
): { range: string; floating?: boolean } | null {
  const text = written.trim().toLowerCase();
  if (!text || text.length > MAX_SPEC_LENGTH) return null;
  const alias = tool === 'node' && nodeAlias(text, now);
  if (alias) return alias;
  if (/^(latest|stable|oldstable|lts|system|\*)$/.test(text)) return { range: ANY, floating: true };
  if (tool === 'rust' && isChannel(text)) return { range: text };
  // Java's vendors number their builds in their own ways, so only the feature release counts.
  const java = tool === 'java' && /^(?:[a-z][a-z\d]*-){0,3}(?:1\.(?=[5-8]))?(\d+)(?![\d:/])/.exec(text)?.[1];
  if (java) return { range: java };
  const range = text.replace(/^(prefix:|(ruby|python|cpython|bun)-|go(?=\d))?v?/, '').replace(/\+[\w.]+$/, '');
  return /\d/.test(range) && semver.validRange(range) ? { range } : null;
}

/** Python's version specifiers as a semver range. Exclusions are dropped. */
export function fromPep440(specifiers: string): string {
  const clauses = specifiers.split(',').map((clause) => clause.replace(/\s/g, ''));
  return clauses
    .filter((clause) => !clause.startsWith('!='))
    .map((clause) =>
      clause
        .replace(/^~=(\d+\.\d+)$/, '^$1')
        .replace(/^~=/, '~')
        .replace(/^===?/, '')
        .replace(/^>(\d+\.\d+)$/, '>$1.0'),
    )
    .join(' ');
}

export const satisfies = (version: string, range: string) => version === range || semver.satisfies(version, range);

/** The version in a folder's name or a program's output. */
export const versionIn = (text: string) => semver.coerce(text)?.version;

export const newestFirst = (one: string, other: string) =>
  semver.rcompare(versionIn(one) ?? '0.0.0', versionIn(other) ?? '0.0.0');

const leading = (version: string, count: number) => version.split('.').slice(0, count).join('.');

/** `22.3.1` widened to `22.3` or `22`. Nothing for a range that is no single version, or is that wide already. */
export function widen(range: string, count: number): string[] {
  const version = range.replace(/\.[x*]$/, '');
  return /^\d+(\.\d+)*$/.test(version) && version.split('.').length > count ? [leading(version, count)] : [];
}

/**
 * The newest of these versions, all of which fit `range`. For a minimum such as `>=22` it is the newest of the oldest
 * line: the project says that it supports that line, and may never have met a later one.
 */
export function bestVersion(tool: string, versions: string[], range: string): string | undefined {
  const sorted = versions.toSorted(newestFirst);
  if (!range.includes('>')) return sorted[0];
  const line = (version = '') => leading(version, toolNamed(tool).lineLength);
  return sorted.find((version) => line(version) === line(sorted.at(-1)));
}
