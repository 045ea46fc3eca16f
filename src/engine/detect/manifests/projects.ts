import { posix } from 'node:path';
import type { CommandKind } from '../../../contract/index.js';
import { type Candidate, candidateOf, REASONS } from '../jobs.js';
import { roleOfName } from '../roles.js';
import type { Scripts } from '../scripts.js';
import { commandsOf, placed } from '../shell.js';
import type { Tree } from '../tree.js';
import type { LeftOut } from '../types.js';
import { ecosystems, lastResorts } from './ecosystems.js';
import { gitHooks, STAGED_ONLY } from './hooks.js';
import type { Commands, Ecosystem, Folder } from './types.js';

/** Manifests in these are someone else's, or samples. */
const NOT_A_PROJECT =
  /(^|\/)(node_modules|vendor|third[_-]party|subprojects|tests?|specs?|__tests__|testdata|(__)?fixtures?(__)?|examples?|samples?|templates?|bench(marks?)?|\.[^/]+)\//i;

export interface Project {
  folder: string;
  language?: string;
  candidates: Candidate[];
  format: string[];
  leftOut: LeftOut[];
}

/** The commands that each folder's manifests suggest, parents first, and then those of the git hooks. */
export async function findProjects(tree: Tree, scripts: Scripts): Promise<Project[]> {
  const found: (Project & Pick<Commands, 'covers'> & { ecosystem: Ecosystem })[] = [];
  async function add(folder: string, ecosystem: Ecosystem, manifest: string | undefined): Promise<void> {
    if (!manifest || found.some((above) => above.ecosystem === ecosystem && covers(above, folder))) return;
    const source = posix.join(folder, manifest);
    const commands = await tree.orPassOver(source, async () => ecosystem.commands(folderAt(tree, folder), manifest));
    if (!commands) return;
    const { language } = ecosystem;
    found.push({
      folder,
      language,
      ecosystem,
      covers: commands.covers,
      ...(await sorted(commands, folder, source, scripts)),
    });
  }
  const has = (project: Project, kinds: RegExp) => project.candidates.some(({ kind }) => kinds.test(kind));

  for (const [folder, names] of namesByFolder(tree.paths)) {
    // A solution sorts after its projects.
    const manifestOf = ({ manifest }: Ecosystem) => names.findLast((name) => manifest.test(name));
    for (const ecosystem of ecosystems) await add(folder, ecosystem, manifestOf(ecosystem));
    for (const ecosystem of lastResorts) {
      const isTested = found.some((project) => project.folder === folder && has(project, /test/));
      if (!isTested) await add(folder, ecosystem, manifestOf(ecosystem));
    }
  }
  const atTop = [...tree.paths].filter((path) => /^([^/]+|\.(husky|githooks)\/[^/]+|tests?\/[^/]+)$/.test(path));
  if (!found.some((project) => has(project, /test/))) {
    const python = ecosystems.find(({ language }) => language === 'python');
    const isKnown = found.some((project) => project.ecosystem === python);
    // Plain Python needs no manifest.
    if (python && !isKnown)
      await add(
        '.',
        python,
        atTop.find((path) => /(^|\/)test_[^/]*\.py$/.test(path)),
      );
  }
  for (const hook of gitHooks) {
    const path = atTop.find((each) => hook.manifest.test(each));
    const script = path?.endsWith('/pre-commit') ? await tree.orPassOver(path, () => tree.text(path)) : '';
    if (path && script && STAGED_ONLY.test(script)) {
      const leftOut = [{ command: path, reason: REASONS.partial ?? '' }];
      found.push({ folder: '.', ecosystem: hook, candidates: [], format: [], leftOut });
    } else if (script !== null) await add('.', hook, path);
  }
  // One with nothing to run, such as the requirements of a docs folder, is not worth installing.
  return found.filter((project) => project.folder === '.' || has(project, /build|lint|test/));
}

/** Tells checks from formatters by what the scripts do, whatever they are called. */
async function sorted(commands: Commands, folder: string, source: string, scripts: Scripts) {
  const roleOf = (text: string) => scripts.roleOf(commandsOf(text), folder);
  const candidates = (commands.setup ?? []).flatMap((text): Candidate[] =>
    text ? [{ command: placed(text, folder), kind: 'setup', source, folder, text }] : [],
  );
  const format: string[] = [];
  const leftOut: LeftOut[] = [];
  const choices = (commands.validation ?? []).map((choice) =>
    [choice].flat().filter((text) => typeof text === 'string'),
  );
  for (const text of (commands.format ?? []).filter((line) => typeof line === 'string')) {
    const onlyChecks =
      (await roleOf(text)) === 'lint' &&
      / --(check|list-different)\b| -[cl] /.test(await scripts.textOf(commandsOf(text)[0] ?? [], folder));
    if (onlyChecks) choices.unshift([text]);
    else if ((await roleOf(text)) !== 'publish') format.push(placed(text, folder));
  }
  for (const choice of choices) {
    for (const text of choice) {
      const role = await roleOf(text);
      const reason = REASONS[role];
      if (reason) {
        leftOut.push({ command: placed(text, folder), reason });
        continue;
      }
      const kind: CommandKind =
        role === 'build' || role === 'test' ? role : roleOfName(text) === 'test' && role !== 'lint' ? 'test' : 'lint';
      const other = commands.instead?.[text];
      const instead = other && { instead: [{ command: placed(other, folder), kind, source }] };
      candidates.push({ ...(await candidateOf({ text, kind, source, folder }, scripts)), ...instead });
      break;
    }
  }
  return { candidates, format, leftOut };
}

function covers({ folder, covers }: Pick<Project, 'folder'> & Pick<Commands, 'covers'>, other: string): boolean {
  const relative = folder === '.' ? other : other.startsWith(`${folder}/`) && other.slice(folder.length + 1);
  return Boolean(relative && covers?.(relative));
}

/** The manifests of the folders that may hold a project. The root is `.`, and comes first. */
function namesByFolder(paths: Set<string>): [string, string[]][] {
  const patterns = [...ecosystems, ...lastResorts].map(({ manifest }) => manifest);
  const manifests = [...paths].filter((path) => {
    const name = path.slice(path.lastIndexOf('/') + 1);
    return patterns.some((pattern) => pattern.test(name)) && !NOT_A_PROJECT.test(path);
  });
  const names = new Map<string, string[]>();
  for (const path of manifests.sort((one, other) => posix.extname(one).localeCompare(posix.extname(other)))) {
    names.set(posix.dirname(path), [...(names.get(posix.dirname(path)) ?? []), posix.basename(path)]);
  }
  return [...names].sort(([one], [other]) => (one === '.' ? -1 : other === '.' ? 1 : one < other ? -1 : 1));
}

function folderAt(tree: Tree, path: string): Folder {
  const prefix = path === '.' ? '' : `${path}/`;
  let files: string[] | undefined;
  return {
    has: (...names) => names.some((name) => tree.paths.has(prefix + name)),
    read: (name) => tree.text(prefix + name),
    get files() {
      files ??= [...tree.paths].filter((file) => file.startsWith(prefix)).map((file) => file.slice(prefix.length));
      return files;
    },
  };
}
