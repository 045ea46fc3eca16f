// Where installers put toolchains, and which parts of such a place a program needs.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { SANDBOX_HOME } from '../../../contract/index.js';
import { isWithin, realPath } from '../host.js';
import { entriesOf } from './program-folders.js';

export interface Installation {
  paths: string[];
  /** What the tools need in order to find their files when HOME is another. */
  variables?: Record<string, string>;
  /** More folders for the PATH. */
  programFolders?: string[];
  /** Folders among `paths` that hold what other projects have downloaded. */
  caches?: string[];
  /** Folders within `paths` that are installations of their own, and so may hold credentials. */
  versions?: string[];
  /** People put files into the folder of programs by hand, and may do so during a run. */
  personal?: boolean;
}

export interface Host {
  home: string;
  variables: Readonly<Record<string, string | undefined>>;
}

interface Manager {
  /** Matches the manager's root folder at the start of a path. */
  root: RegExp;
  /** Names the root when it is elsewhere. */
  variable: string;
  installation(root: string, host: Host): Installation;
}

const under = (root: string, parts: string[]) => parts.map((part) => join(root, part));
const children = (folder: string) => entriesOf(folder).map(({ name }) => join(folder, name));
const versionsIn = (root: string) =>
  [join(root, 'versions'), ...under(root, ['installs', 'tools/image']).flatMap(children)].flatMap(children);

function shimmed(root: RegExp, variable: string, parts: string[]): Manager {
  return { root, variable, installation: (root) => ({ paths: under(root, parts), variables: { [variable]: root } }) };
}

const managers: Manager[] = [
  ...['pyenv', 'rbenv', 'nodenv', 'goenv'].map((name) => {
    const parts = ['bin', 'libexec', 'shims', 'versions', 'version', 'plugins', `${name}.d`];
    return shimmed(new RegExp(`^.*?/\\.${name}(?=/)`), `${name.toUpperCase()}_ROOT`, parts);
  }),
  shimmed(/^.*?\/\.asdf(?=\/)/, 'ASDF_DATA_DIR', ['bin', 'lib', 'shims', 'installs', 'plugins']),
  shimmed(/^.*?\/\.volta(?=\/)/, 'VOLTA_HOME', ['bin', 'tools', 'layout.v3', 'layout.v4']),
  {
    root: /^.*?\/\.?cargo(?=\/bin$)/,
    variable: 'CARGO_HOME',
    installation(root, { variables }) {
      const rustup = variables.RUSTUP_HOME ?? join(dirname(root), basename(root).replace('cargo', 'rustup'));
      return {
        paths: [join(root, 'bin'), ...under(rustup, ['toolchains', 'update-hashes', 'settings.toml'])],
        variables: { RUSTUP_HOME: rustup, CARGO_HOME: `${SANDBOX_HOME}/.cargo` },
      };
    },
  },
  {
    root: /^.*?\/share\/mise(?=\/shims$)/,
    variable: 'MISE_DATA_DIR',
    installation: (root) => ({
      paths: under(root, ['shims', 'installs', 'plugins']),
      variables: { MISE_DATA_DIR: root },
      // The user's own configuration may hold secrets and stays out. Without it, a shim runs the next on the PATH.
      programFolders: children(join(root, 'installs')).flatMap((tool) => under(tool, ['latest/bin', 'latest'])),
    }),
  },
  {
    root: /^.*?\/share\/pnpm(?=\/|$)/,
    variable: 'PNPM_HOME',
    installation: (root) => ({
      paths: [root, ...under(root, ['bin', 'global', '.tools', 'nodejs', 'nodejs_current', 'store'])],
      caches: children(join(root, 'store')).map((store) => `${store}/files`),
    }),
  },
];

const PREFIX_PARTS = ['lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg'];
/** In a home, what a `share` or ~/.local/lib holds for programs, besides the folders that are named after them. */
const PROGRAM_DATA = /^(python|pypy|perl|ruby|node_modules$|java$|aclocal|pkgconfig$|terminfo$|zoneinfo$|lib.*\.so)/;
/** A file that marks a kind of installation, and what else that kind needs. */
const MORE_PARTS: Record<string, string[]> = {
  'pkg/tool': ['pkg', 'src', 'api', 'go.env', 'VERSION'],
  'bin/java': ['conf', 'jmods', 'jre', 'release'],
  'bin/mvn': ['boot', 'conf'],
  'bin/postgres': ['share'],
  'conda-meta': ['ssl', 'share'],
  Cellar: ['Cellar', 'opt', 'share'],
};
const PROJECT_FILES = ['.git', '.hg', 'package.json', 'pyproject.toml', 'Cargo.toml', 'go.mod', 'Gemfile', '.env'];

/** Files in which package managers and people keep secrets. They are hidden wherever a mounted folder has one. */
const CREDENTIAL_NAME =
  /^(\.?npmrc|\.yarnrc(\.yml)?|\.netrc|pip\.conf|\.pypirc|\.condarc|credentials(\.(toml|json))?|settings\.xml|\.env(\..*)?|.*\.(env|key)|.*(password|secret|token)s?\.txt|id_(rsa|ecdsa|ed25519))$/;

export function credentialsIn(folder: string): string[] {
  const named = entriesOf(folder).filter((entry) => entry.isFile() && CREDENTIAL_NAME.test(entry.name));
  const deeper = under(folder, ['etc/npmrc', 'local/etc/npmrc']).filter((file) => realPath(file) === file);
  return [...named.map(({ name }) => join(folder, name)), ...deeper];
}

/** The folders within a person's own installation where credentials also end up. */
export function innerFolders(folder: string): string[] {
  const subfolders = (parent: string) =>
    entriesOf(parent).flatMap((entry) => (entry.isDirectory() ? join(parent, entry.name) : []));
  const lib = basename(folder) === 'lib' ? folder : join(folder, 'lib');
  const packages = subfolders(join(lib, 'node_modules')).flatMap((one) =>
    /\/@[^/]+$/.test(one) ? subfolders(one) : one,
  );
  const own = subfolders(lib).filter((one) => !PROGRAM_DATA.test(basename(one)));
  return [join(folder, 'bin'), ...subfolders(join(folder, 'envs')), ...packages, ...own];
}

/** Chromium, Electron and Firefox keep their resources beside the program. */
export const isApplication = (folder: string) => under(folder, ['icudtl.dat', 'omni.ja']).some(existsSync);

const isProject = (folder: string) => PROJECT_FILES.some((name) => existsSync(join(folder, name)));

function isInProject(folder: string, home: string): boolean {
  return !isWithin(home, folder) && (isProject(folder) || isInProject(dirname(folder), home));
}

export const isBin = (folder: string) => /^s?bin$/.test(basename(folder));

/** What the `programs` in `folder` need; nothing, when the folder is part of somebody's project. */
export function installationAround(folder: string, programs: string[], host: Host): Installation | undefined {
  if (/\/node_modules(\/|$)/.test(folder)) return undefined;
  const managed = managerAround(folder, host);
  if (managed) return managed;
  if (!isBin(folder)) return isInProject(folder, host.home) ? undefined : { paths: [folder], personal: true };

  const prefix = dirname(folder);
  if (prefix === host.home) return { paths: [folder], personal: true };
  // Its `share` holds every application's data, logins included.
  if (basename(prefix) === '.local') return { paths: [folder, ...dataOf(programs, `${prefix}/lib`)], personal: true };
  const more = Object.entries(MORE_PARTS).flatMap(([mark, parts]) => (existsSync(join(prefix, mark)) ? parts : []));
  if (more.length === 0 && isProject(prefix)) return undefined;
  const share = isWithin(prefix, host.home) ? dataOf(programs, `${prefix}/share`) : [`${prefix}/share`];
  return { paths: [folder, ...under(prefix, [...PREFIX_PARTS, ...more]), ...share] };
}

function dataOf(programs: string[], folder: string): string[] {
  const isTheirs = (name: string) => PROGRAM_DATA.test(name) || programs.includes(name.replace(/-(core|[\d.]+)$/, ''));
  return entriesOf(folder).flatMap(({ name }) => (isTheirs(name) ? join(folder, name) : []));
}

function managerAround(folder: string, host: Host): Installation | undefined {
  for (const { root: pattern, variable, installation } of managers) {
    const named = host.variables[variable];
    const root = named && isWithin(folder, named) ? named : pattern.exec(folder)?.[0];
    if (root) return { ...installation(root, host), versions: versionsIn(root) };
  }
  return undefined;
}

/** The outermost `node_modules` that a file lies in: a package needs its neighbours, but not the project around. */
export function packagesAround(file: string): string | undefined {
  return /^.*?\/node_modules(?=\/)/.exec(file)?.[0];
}
