import { posix } from 'node:path';
import Papa from 'papaparse';
import type { History } from '../../adapters/git/index.js';
import type { Sandbox } from '../../adapters/sandboxes/index.js';
import { SANDBOX_HOME } from '../../contract/index.js';
import { runOwnScript } from './archive.js';
import type { TrackedFile } from './setup-key.js';
import { type Entry, foldersAbove, isInside, type Listing } from './setup-listing.js';

/** The third-party packages that a setup installed, apart from what it made of the project's own sources. */
export interface Installed {
  /** The folders that hold them. */
  roots: string[];
  /** Their files and links. */
  files: string[];
  /** False when those are only links and an installer's notes. */
  hasPackages: boolean;
  /** What lies among them and is the project's own, or may be. */
  own: string[];
}

export interface LocalPackages {
  /** Dependencies that are given by a path. */
  node: Set<string>;
  /** The names of the repository's own distributions. */
  python: Set<string>;
  /** Whether a package below the root has a script that an install runs. */
  hasInstallScripts: boolean;
}

const NODE_STATE = /^(\.package-lock\.json|\.modules\.yaml|\.yarn-integrity|\.yarn-state\.yml|\.pnpm\/lock\.yaml)$/;
/** Build caches, and the note by which pnpm would skip the project's own scripts. */
const NODE_SCRATCH = /^\.(cache|tmp|vite|pnpm-workspace-state)/;
const NODE_PACKAGE = /^(?:\.(?:pnpm|bun|store)\/|@[^/]+\/)?[^/]+/;
const USER_SITE = new RegExp(`^${SANDBOX_HOME}/\\.local/lib/python[^/]+/site-packages$`);
const MAX_MANIFEST_BYTES = 1_000_000;

const READ_DISTRIBUTIONS = `xargs -0 sh -c 'for folder do
  cat "$folder/direct_url.json" 2>&-; printf "\\000"; cat "$folder/RECORD" 2>&-; printf "\\000"; done' sh`;

const pythonName = (name: string) => name.toLowerCase().replace(/[-_.]+/g, '_');

export async function localPackages(history: History, inputs: TrackedFile[]): Promise<LocalPackages> {
  async function namesIn(manifest: RegExp, pattern: RegExp) {
    const files = inputs.filter(({ path, size }) => manifest.test(path) && size <= MAX_MANIFEST_BYTES);
    const texts = files.length > 0 ? (await history.readBlobs(files.map(({ blob }) => blob))).values() : [];
    return [...texts].flatMap((text) => Array.from(String(text).matchAll(pattern), ([, name = '']) => name));
  }
  const node = await namesIn(/(^|\/)package\.json$/, /"([^"\s]+)"\s*:\s*"(?:file:|\.\.?\/)(?![^"]*\.tgz")/g);
  const python = await namesIn(/(^|\/)(pyproject\.toml|setup\.(py|cfg))$/, /\bname *= *["']?([\w.-]+)/g);
  const scripts = await namesIn(/\/package\.json$/, /"((?:pre|post)?install)"\s*:/g);
  return { node: new Set(node), python: new Set(python.map(pythonName)), hasInstallScripts: scripts.length > 0 };
}

/**
 * `added` is what the setup made. What it wrote before `firstRead`, when it first read one of the project's sources,
 * cannot depend on them. Where reads do not show (null), what it wrote after the package manager had finished may.
 */
export function nodePackages(
  { before, startedAt }: { before: Listing; startedAt: number },
  added: Listing,
  firstRead: number | null,
  local: LocalPackages,
) {
  // pnpm sets the mode of each program again after the project's scripts, which is no write.
  const writtenAt = ({ modifiedAt, changedAt }: Entry) =>
    modifiedAt >= startedAt && modifiedAt <= changedAt ? modifiedAt : changedAt;
  const roots = [...added.keys()].filter((path) => path.endsWith('/node_modules') && before.has(posix.dirname(path)));
  return roots.map((root): Installed => {
    const entries = [...added].flatMap(([path, entry]) => {
      const name = path.slice(root.length + 1);
      if (!isInside(path, root) || entry.kind === 'folder' || NODE_SCRATCH.test(name)) return [];
      return [{ ...entry, path, name, unit: NODE_PACKAGE.exec(name)?.[0] ?? name }];
    });
    const finishedAt = entries.filter(({ name }) => NODE_STATE.test(name)).map(({ changedAt }) => changedAt);
    const isLate = (time: number) =>
      firstRead === null ? finishedAt.length > 0 && time > Math.max(...finishedAt) : time >= firstRead;
    const isLocal = (unit: string) => local.node.has(unit) || /[/@]file[+@]/.test(unit);
    // Such as a generated client, which a dependency's own script may have made.
    const isUnexplained = (unit: string) => firstRead === null && /^\.[^/]+$/.test(unit);
    const contents = entries.filter(
      ({ kind, name }) => kind === 'file' && !NODE_STATE.test(name) && !/(^|\/)\.bin\//.test(name),
    );
    const own = new Set(
      contents
        .filter((entry) => isLate(writtenAt(entry)) || isLocal(entry.unit) || isUnexplained(entry.unit))
        .map(({ unit }) => unit),
    );
    // Without its notes, a package manager looks at what is really there, and Yarn 1 runs its workspaces' scripts.
    const isMisleading = (name: string) =>
      own.size > 0 ? NODE_STATE.test(name) : local.hasInstallScripts && name === '.yarn-integrity';
    const kept = entries.filter(({ unit, name }) => !own.has(unit) && !isMisleading(name));
    return {
      roots: [root],
      files: kept.map(({ path }) => path),
      hasPackages: contents.some(({ unit }) => !own.has(unit)),
      own: [...own].map((unit) => `${root}/${unit}`),
    };
  });
}

/** An installer reads the project before it installs anything, so here each distribution's own record decides. */
export async function pythonPackages(
  sandbox: Sandbox,
  added: Listing,
  firstRead: number | null,
  local: Set<string>,
): Promise<Installed> {
  const paths = [...added.keys()];
  const environments = paths.filter((path) => path.endsWith('/pyvenv.cfg')).map((path) => posix.dirname(path));
  const roots = [...environments.filter((path) => added.has(path)), ...paths.filter((path) => USER_SITE.test(path))];
  const rootSet = new Set(roots);
  const inside = roots.length > 0 ? paths.filter((path) => foldersAbove(path).some((up) => rootSet.has(up))) : [];
  const distributions = inside.filter((path) => /\/site-packages\/[^/]+\.dist-info$/.test(path));
  const read =
    distributions.length > 0 ? await runOwnScript(sandbox, READ_DISTRIBUTIONS, distributions.join('\0')) : '';
  const texts = read.split('\0');

  const own: string[] = [];
  const isThirdParty = new Map<string, boolean>();
  distributions.forEach((folder, index) => {
    const [origin = '', record = ''] = texts.slice(2 * index, 2 * index + 2);
    const isOwn = /"file:/.test(origin) || local.has(pythonName(posix.basename(folder).split('-')[0] ?? ''));
    if (isOwn) own.push(folder);
    for (const [name] of Papa.parse<string[]>(record, { delimiter: ',', skipEmptyLines: true }).data) {
      isThirdParty.set(posix.resolve(folder, '..', name ?? ''), !isOwn);
    }
  });
  const isPartOfEnvironment = (path: string) =>
    !/\/site-packages\/(?!_virtualenv\.)/.test(path) || (added.get(path)?.changedAt ?? 0) < (firstRead ?? 0);
  const files = [...new Set([...inside, ...isThirdParty.keys()])].filter((path) => {
    const kind = added.get(path)?.kind;
    if (kind === 'folder') return path.endsWith('/site-packages');
    return kind !== undefined && (isThirdParty.get(path) ?? isPartOfEnvironment(path));
  });
  return { roots, files, hasPackages: distributions.length > own.length, own };
}
