import { lstatSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Environment } from '../../config/index.js';
import { type Mount, PullwrightError, SANDBOX_WORKSPACE } from '../../model/index.js';
import { findProgram, isWithin, realPath, searchPath } from '../host.js';
import { serviceIsRoot } from '../ownership.js';
import { CREDENTIAL_FILES, type Host, installationAround, isBin, packagesAround } from './layouts.js';

export const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/nix/store'];
const NEVER_WHOLE = ['/etc', '/run', '/tmp', '/var/tmp', '/var/lib', '/opt', '/mnt', '/srv', '/home', '/root'];
const NEVER_INSIDE = ['/proc', '/sys', '/dev', SANDBOX_WORKSPACE];
/** Every sandbox has this folder of links, and nothing can be mounted on a link. */
const ALTERNATIVES = '/etc/alternatives';
const MOST_LINK_HOPS = 16;

/** The part of the host that a sandbox sees, read-only. */
export interface Toolchains {
  mounts: Mount[];
  /** Paths inside those mounts that must be covered up. */
  hidden: string[];
  variables: Record<string, string>;
}

export function findToolchains(
  environment: Environment,
  programs: string[],
  extraPaths: string[],
  chosenFolders: string[] = [],
): Toolchains {
  const finder = new Finder(environment);
  const folders = searchPath(environment);
  for (const path of extraPaths) finder.addExtra(path);
  for (const folder of chosenFolders) finder.addFolder(folder);
  const onPath = new Set(folders.filter((folder) => finder.addFolder(folder)));
  for (const program of [...programs, process.execPath]) {
    const file = findProgram(program, folders);
    if (!file) {
      const message = `${program} is not on the service's PATH; install it, or add its folder to PATH.`;
      throw new PullwrightError('agent_unavailable', message);
    }
    if (!finder.addProgram(file)) {
      const message = `${file} is private to the service; install it outside the data directory, readable for all users.`;
      throw new PullwrightError('agent_unavailable', message);
    }
    onPath.add(dirname(file));
  }
  const path = new Set([
    ...folders.filter((folder) => onPath.has(folder) || finder.shows(folder)),
    ...onPath,
    ...finder.programFolders,
  ]);
  return { ...finder.result(), variables: { ...finder.variables, PATH: [...path].join(':') } };
}

class Finder {
  readonly variables: Record<string, string> = {};
  readonly programFolders: string[] = [];
  private readonly caches: string[] = [];
  /** Real paths by the path at which they appear. */
  private readonly sources = new Map<string, string>();
  private readonly visited = new Map<string, boolean>();
  private readonly host: Host;
  private readonly dataDir: string;
  private readonly private: string[];

  constructor({ home, dataDir, raw }: Environment) {
    this.host = { home, variables: raw };
    this.dataDir = realPath(dataDir) ?? dataDir;
    const sockets = raw.PROPR_EGRESS_SOCKET_DIR ?? dataDir;
    // Images that hold a service keep its code, and often its .env, in /usr/src.
    this.private = [home, dataDir, sockets, '/usr/src'].map((path) => realPath(path) ?? path);
  }

  shows(path: string): boolean {
    const within = (folder: string) => isWithin(path, folder);
    return (
      [...this.sources.keys(), ALTERNATIVES].some(within) || (SYSTEM_FOLDERS.some(within) && !this.private.some(within))
    );
  }

  addExtra(path: string): void {
    const real = realPath(path);
    if (real && real !== '/' && !this.private.includes(real)) return void this.sources.set(resolve(path), real);
    const cause = real ? 'is the root, home or data directory' : 'does not exist';
    throw new PullwrightError('sandbox_unavailable', `${path} ${cause}; take it out of PROPR_SANDBOX_PATHS.`);
  }

  /** Adds the installation that a folder of programs belongs to, and those that its links lead to. */
  addFolder(folder: string): boolean {
    const known = this.visited.get(folder);
    if (known !== undefined) return known;
    // These hold thousands of links, which stay within the system.
    if (/^(\/usr)?\/s?bin$/.test(folder)) return true;
    const installation = this.mayShow(folder) ? installationAround(folder, this.host) : undefined;
    for (const path of installation?.paths ?? []) this.add(path);
    Object.assign(this.variables, installation?.variables);
    this.programFolders.push(...(installation?.programFolders?.filter(realPath) ?? []));
    this.caches.push(...(installation?.caches ?? []));
    const added = installation !== undefined && this.shows(folder);
    this.visited.set(folder, added);
    if (added) for (const link of linksIn(folder)) this.follow(link);
    return added;
  }

  /** A program that was asked for is shown even when it lies in a project; then only that file is. */
  addProgram(file: string): boolean {
    const real = realPath(file) ?? file;
    this.follow(file);
    this.follow(real);
    this.add(real);
    return this.shows(file) && this.shows(real);
  }

  /** Adds a program and each link on the way to it, with the installations that they are part of. */
  private follow(start: string): void {
    let file = start;
    for (let hop = 0; hop < MOST_LINK_HOPS && isFile(file); hop++) {
      const packages = packagesAround(file);
      if (packages) this.add(packages);
      else if (isBin(dirname(file))) this.addFolder(dirname(file));
      if (!this.shows(file)) this.add(file);
      if (!isLink(file)) return;
      file = resolve(realPath(dirname(file)) ?? '/', readlinkSync(file));
    }
  }

  private mayShow(path: string): boolean {
    const real = realPath(path);
    if (!real || [...NEVER_INSIDE, this.dataDir].some((folder) => isWithin(real, folder))) return false;
    if ([...NEVER_WHOLE, ...this.private].some((folder) => isWithin(folder, real))) return false;
    return !serviceIsRoot() || (statSync(real).mode & 0o004) !== 0;
  }

  private add(path: string): void {
    const real = realPath(path);
    if (!real || !this.mayShow(path)) return;
    for (const target of [path, real]) if (!this.shows(target)) this.sources.set(target, real);
  }

  result(): Omit<Toolchains, 'variables'> {
    const targets = [...this.sources.keys()];
    const all = [...this.sources].map(([target, source]) => ({ source, target, writable: false }));
    const mounts = all.filter(({ target }) => !targets.some((other) => other !== target && isWithin(target, other)));
    const shown = [{ source: '/usr', target: '/usr' }, ...mounts];
    const folders = [...this.private, ...this.caches].flatMap((path) =>
      shown.flatMap(({ source, target }) => (isWithin(path, source) ? target + path.slice(source.length) : [])),
    );
    const files = [...shown, ...all].flatMap(({ target }) => CREDENTIAL_FILES.map((name) => join(target, name)));
    const hidden = [...files.filter((file) => isFile(file) && !isLink(file)), ...folders.filter(realPath)];
    return { mounts, hidden: [...new Set(hidden)] };
  }
}

const isLink = (path: string) => lstatSync(path).isSymbolicLink();
const isFile = (path: string) => realPath(path) !== undefined && statSync(path).isFile();

function linksIn(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}
