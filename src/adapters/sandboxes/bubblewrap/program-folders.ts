// Tells the programs in a folder from whatever else people keep there.
import { closeSync, constants, type Dirent, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { realPath } from '../host.js';

const HEAD_BYTES = 256;
const LIBRARY = /\.(so(\.\d+)*|jar|node|wasm)$/;
/** What a program reads beside itself, by the program's name. */
const BESIDE: Record<string, string[]> = {
  adb: ['lib64'],
  dart: ['snapshots', 'resources', 'cache', 'internal'],
  dotnet: ['host', 'shared', 'sdk', 'sdk-manifests', 'packs', 'templates', 'metadata'],
  mvn: ['m2.conf'],
  python: ['activate'],
  zig: ['lib'],
};

export interface ProgramFolder {
  /** The names of its programs, links to programs included. */
  programs: string[];
  /** The names of links to programs. */
  links: string[];
  /** The names of the other programs, and of what they need beside them. */
  kept: string[];
  /** All else. */
  others: Dirent[];
  /** What its scripts name in their first line. */
  interpreters: string[];
}

export function readProgramFolder(folder: string): ProgramFolder {
  const found: ProgramFolder = { programs: [], links: [], kept: [], others: [], interpreters: [] };
  const entries = entriesOf(folder);
  const needed = entries.flatMap(({ name }) => (Object.hasOwn(BESIDE, name) && BESIDE[name]) || []);
  for (const entry of entries) {
    const { name } = entry;
    const head = programHead(join(folder, name));
    if (head) found.programs.push(name);
    if (head && entry.isSymbolicLink()) found.links.push(name);
    else if (head || needed.includes(name) || LIBRARY.test(name)) found.kept.push(name);
    else found.others.push(entry);
    const interpreter = /^#! *(\/\S+)/.exec(head ?? '')?.[1];
    if (interpreter && !found.interpreters.includes(interpreter)) found.interpreters.push(interpreter);
  }
  return found;
}

/** The start of a file that the kernel would run. The mode alone says little: `chmod -R +x ~/bin` is common. */
export function programHead(file: string): string | undefined {
  let descriptor: number | undefined;
  try {
    const found = statSync(file);
    if (!found.isFile() || (found.mode & 0o111) === 0) return undefined;
    descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    const bytes = Buffer.alloc(HEAD_BYTES);
    const head = bytes.toString('utf8', 0, readSync(descriptor, bytes));
    return head.startsWith('#!') || head.startsWith('\x7fELF') ? head : undefined;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** None for what is no folder, or out of reach. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

const outwardLinks = new Map<string, { changedAt: number; links: string[] }>();

/** The links in /usr/bin or the like that lead out of the system, as to /opt. There are hundreds, so it is remembered. */
export function linksLeaving(folder: string, isSystem: (path: string) => boolean): string[] {
  const real = realPath(folder);
  if (!real) return [];
  const changedAt = statSync(real).mtimeMs;
  const known = outwardLinks.get(real);
  if (known?.changedAt === changedAt) return known.links;
  const links = entriesOf(real)
    .flatMap((entry) => (entry.isSymbolicLink() ? join(real, entry.name) : []))
    .filter((link) => !isSystem(realPath(link) ?? link) && programHead(link));
  outwardLinks.set(real, { changedAt, links });
  return links;
}
