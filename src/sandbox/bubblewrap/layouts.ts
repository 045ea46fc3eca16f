// Where installers put toolchains, and which parts of such a place a program needs.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

export interface Installation {
  paths: string[];
  /** What the tools need in order to find their files when HOME is another. */
  variables?: Record<string, string>;
}

export interface Host {
  home: string;
  variables: Readonly<Record<string, string | undefined>>;
}

interface Manager {
  /** Matches the manager's root folder at the start of a path. */
  root: RegExp;
  /** Names the root when it is elsewhere, and is set inside. */
  variable: string;
  parts: string[];
  companions?(root: string, host: Host): Installation;
}

const SHIMMED = ['bin', 'libexec', 'shims', 'versions', 'version', 'plugins', 'completions'];

const managers: Manager[] = [
  ...['pyenv', 'rbenv', 'nodenv', 'goenv'].map((name) => ({
    root: new RegExp(`^.*?/\\.?${name}(?=/)`),
    variable: `${name.toUpperCase()}_ROOT`,
    parts: [...SHIMMED, `${name}.d`],
  })),
  {
    root: /^.*?\/\.?cargo(?=\/bin(\/|$))/,
    variable: 'CARGO_HOME',
    parts: ['bin'],
    companions(root, { variables }) {
      const rustup = variables.RUSTUP_HOME ?? join(dirname(root), basename(root).replace('cargo', 'rustup'));
      const paths = [join(rustup, 'toolchains'), join(rustup, 'settings.toml')];
      // Cargo's own home must be writable, for what it downloads.
      return { paths, variables: { RUSTUP_HOME: rustup, CARGO_HOME: '/home/node/.cargo' } };
    },
  },
  {
    root: /^.*?\/share\/mise(?=\/shims(\/|$))/,
    variable: 'MISE_DATA_DIR',
    parts: ['shims', 'installs', 'plugins'],
  },
  {
    root: /^.*?\/\.asdf(?=\/)/,
    variable: 'ASDF_DATA_DIR',
    parts: ['bin', 'lib', 'shims', 'installs', 'plugins'],
  },
  { root: /^.*?\/\.volta(?=\/)/, variable: 'VOLTA_HOME', parts: ['bin', 'tools', 'layout.v3', 'layout.v4'] },
];

const PREFIX_PARTS = ['bin', 'sbin', 'lib', 'lib64', 'libexec', 'include', 'share', 'pyvenv.cfg'];
/** A file that marks a kind of installation, and what else that kind needs. */
const MORE_PARTS: Record<string, string[]> = {
  'pkg/tool': ['pkg', 'src', 'api', 'go.env', 'VERSION'],
  'bin/java': ['conf', 'jmods', 'jre', 'release'],
  'bin/mvn': ['boot', 'conf'],
  'conda-meta': ['ssl'],
  Cellar: ['Cellar', 'opt'],
};
const PROJECT_FILES = ['.git', '.hg', 'package.json', 'pyproject.toml', 'Cargo.toml', 'go.mod', 'Gemfile', '.env'];

/** Files in which package managers keep tokens. They are hidden wherever a mounted folder has one. */
export const CREDENTIAL_FILES = [
  ...['npmrc', 'etc/npmrc', 'local/etc/npmrc', '.npmrc', '.yarnrc', '.yarnrc.yml', '.netrc', '.env'],
  ...['pip.conf', '.pypirc', '.condarc', 'credentials', 'credentials.toml', 'settings.xml'],
];

const isProject = (folder: string) => PROJECT_FILES.some((name) => existsSync(join(folder, name)));
const under = (root: string, parts: string[]) => parts.map((part) => join(root, part));

/** What the programs in `folder` need; nothing, when the folder is part of somebody's project. */
export function installationAround(folder: string, host: Host): Installation | undefined {
  if (/\/node_modules(\/|$)/.test(folder)) return undefined;
  const managed = managerAround(folder, host);
  if (managed) return managed;
  if (!/^s?bin$/.test(basename(folder))) return isProject(folder) ? undefined : { paths: [folder] };

  const prefix = dirname(folder);
  if (prefix === host.home) return { paths: [folder] };
  // Its `share` holds every application's data, logins included.
  if (basename(prefix) === '.local') return { paths: under(prefix, ['bin', 'lib']) };
  const more = Object.entries(MORE_PARTS).flatMap(([mark, parts]) => (existsSync(join(prefix, mark)) ? parts : []));
  if (more.length === 0 && isProject(prefix)) return undefined;
  return { paths: under(prefix, [...PREFIX_PARTS, ...more]) };
}

function managerAround(folder: string, host: Host): Installation | undefined {
  for (const { root: pattern, variable, parts, companions } of managers) {
    const named = host.variables[variable];
    const root = named && folder.startsWith(`${named}/`) ? named : pattern.exec(folder)?.[0];
    if (!root) continue;
    const more = companions?.(root, host);
    return {
      paths: [...under(root, parts), ...(more?.paths ?? [])],
      variables: { [variable]: root, ...more?.variables },
    };
  }
  return undefined;
}

/** The outermost `node_modules` that a file lies in: a package needs its neighbours, but not the project around. */
export function packagesAround(file: string): string | undefined {
  return /^.*?\/node_modules(?=\/)/.exec(file)?.[0];
}
