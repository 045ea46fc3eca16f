import { lstatSync, readlinkSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type Mount, PullwrightError, SANDBOX_WORKSPACE } from '../../../contract/index.js';
import type { Environment } from '../../../platform/config/index.js';
import { findProgram, isWithin, realPath, searchPath } from '../host.js';
import { serviceIsRoot } from '../ownership.js';
import {
  credentialsIn,
  type Host,
  innerFolders,
  installationAround,
  isApplication,
  isBin,
  packagesAround,
} from './layouts.js';
import { linksLeaving, type ProgramFolder, programHead, readProgramFolder } from './program-folders.js';
import { SYSTEM_FOLDERS } from './system-files.js';

const NEVER_WHOLE = ['/etc', '/run', '/tmp', '/var/tmp', '/var/lib', '/opt', '/mnt', '/srv', '/home', '/root'];
const NEVER_INSIDE = ['/proc', '/sys', '/dev', SANDBOX_WORKSPACE];
/** Every sandbox has this folder of links, and nothing can be mounted on a link. */
const ALTERNATIVES = '/etc/alternatives';
const MAX_LINK_HOPS = 16;
/** Each mount slows the start. Of a folder with more programs, the other files are covered instead. */
const MAX_SINGLE_MOUNTS = 50;
/** Under WSL the PATH ends with Windows' folders, which are slow to read and hold nothing that runs inside. */
const WINDOWS_DRIVE = /^\/mnt\/[a-z]\//;

/** A new folder that takes the place of one of the host's. Its programs are among the mounts. */
export interface StandIn {
  target: string;
  links: [name: string, destination: string][];
}

/** The part of the host that a sandbox sees, read-only. */
export interface Toolchains {
  mounts: Mount[];
  standIns: StandIn[];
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
  const onPath = new Set(folders.filter((folder) => !WINDOWS_DRIVE.test(folder) && finder.addFolder(folder)));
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
  private readonly versions: string[] = [];
  /** Real paths by the path at which they appear. */
  private readonly sources = new Map<string, string>();
  /** By real path, the folders of which only the programs are shown. */
  private readonly narrowed = new Map<string, ProgramFolder & { replaced: boolean }>();
  /** What is left out of those. */
  private readonly omitted = new Set<string>();
  private readonly extras: string[] = [];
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
    return this.sources.has(path) || this.isInsideShown(path);
  }

  /** The nearest folder above it decides. */
  private isInsideShown(path: string): boolean {
    for (let inner = path; inner !== '/'; inner = dirname(inner)) {
      if (inner !== path && this.sources.has(inner)) return true;
      if (this.omitted.has(inner) || this.private.includes(inner)) return false;
      if (inner === ALTERNATIVES || SYSTEM_FOLDERS.includes(inner)) return true;
    }
    return false;
  }

  addExtra(path: string): void {
    const real = realPath(path);
    if (real && real !== '/' && !this.private.includes(real)) {
      this.extras.push(real);
      return void this.sources.set(resolve(path), real);
    }
    const cause = real ? 'is the root, home or data directory' : 'does not exist';
    throw new PullwrightError('sandbox_unavailable', `${path} ${cause}; take it out of PROPR_SANDBOX_PATHS.`);
  }

  /** Adds the installation that a folder of programs belongs to, and those that its links lead to. */
  addFolder(folder: string): boolean {
    const known = this.visited.get(folder);
    if (known !== undefined) return known;
    this.visited.set(folder, true);
    if (/^(\/usr)?\/s?bin$/.test(folder)) {
      for (const link of linksLeaving(folder, isSystem)) this.follow(link);
      return true;
    }
    const added = this.mayShow(folder) && this.addInstallation(folder);
    this.visited.set(folder, added);
    return added;
  }

  private addInstallation(folder: string): boolean {
    const content = readProgramFolder(folder);
    const isEmpty = content.programs.length === 0;
    const installation = isEmpty ? undefined : installationAround(folder, content.programs, this.host);
    // A folder may be inside for another reason, as all of /usr is.
    this.narrow(folder, content, installation?.personal);
    if (!installation) return false;
    for (const path of installation.paths) this.add(path);
    Object.assign(this.variables, installation.variables);
    this.programFolders.push(...(installation.programFolders?.filter(realPath) ?? []));
    this.caches.push(...(installation.caches ?? []));
    this.versions.push(...(installation.versions ?? []).flatMap((path) => realPath(path) ?? []));
    if (!this.shows(folder)) return false;
    for (const name of content.links) this.follow(join(folder, name));
    for (const file of content.interpreters) if (!this.shows(file) && programHead(file)) this.follow(file);
    return true;
  }

  private narrow(folder: string, content: ProgramFolder, personal = false): void {
    const real = realPath(folder) ?? folder;
    if (this.extras.some((extra) => isWithin(real, extra)) || packagesAround(`${real}/`) || isApplication(real)) return;
    if (content.others.length === 0 && !personal) return;
    const replaced = content.kept.length <= MAX_SINGLE_MOUNTS && !isSystem(real);
    // A link cannot be covered, and leads nowhere inside.
    const others = content.others.filter((entry) => replaced || !entry.isSymbolicLink());
    this.narrowed.set(real, { ...content, others, replaced });
    for (const { name } of others) this.omitted.add(join(folder, name)).add(join(real, name));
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
    for (let hop = 0; hop < MAX_LINK_HOPS && isFile(file); hop++) {
      const packages = packagesAround(file);
      if (packages) this.add(packages);
      else if (isBin(dirname(file)) || isApplication(dirname(file))) this.addFolder(dirname(file));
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
    const all = [...this.sources].map(([target, source]) => readOnly(source, target));
    const whole = all.filter(({ target }) => !this.isInsideShown(target));
    const shown = [readOnly('/usr', '/usr'), ...whole];
    /** Where a real path appears inside. */
    const placesOf = (path: string) =>
      shown.flatMap(({ source, target }) => (isWithin(path, source) ? target + path.slice(source.length) : []));

    const standIns: StandIn[] = [];
    const single: Mount[] = [];
    const covered = [...this.private, ...this.caches].filter(realPath).flatMap(placesOf);
    for (const [real, { replaced, links, kept, others }] of this.narrowed) {
      for (const target of new Set(placesOf(real))) {
        if (!replaced) {
          covered.push(...others.map(({ name }) => join(target, name)).filter((path) => !this.sources.has(path)));
          continue;
        }
        standIns.push({ target, links: links.map((name) => [name, readlinkSync(join(real, name))]) });
        const sources = kept.map((name) => [realPath(join(real, name)), join(target, name)] as const);
        single.push(...sources.flatMap(([source, path]) => (source ? readOnly(source, path) : [])));
      }
    }
    const isReplaced = (path: string) => standIns.some(({ target }) => target === path);
    const credentials = [...new Set(['/usr', ...this.sources.values(), ...this.versions])]
      .flatMap((folder) => (isSystem(folder) ? folder : [folder, ...innerFolders(folder)]))
      .filter((folder) => !this.narrowed.has(folder) && realPath(folder) === folder)
      .flatMap(credentialsIn)
      .flatMap(placesOf);
    const mounts = [...whole.filter(({ target }) => !isReplaced(target)), ...single];
    return { mounts, standIns, hidden: [...new Set([...covered, ...credentials])] };
  }
}

const readOnly = (source: string, target: string): Mount => ({ source, target, writable: false });
const isSystem = (path: string) => SYSTEM_FOLDERS.some((folder) => isWithin(path, folder));
const isLink = (path: string) => lstatSync(path).isSymbolicLink();
const isFile = (path: string) => realPath(path) !== undefined && statSync(path).isFile();
