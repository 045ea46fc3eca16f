import { posix } from 'node:path';
import type { Workspace } from '../../adapters/git/index.js';
import type { Sandbox } from '../../adapters/sandboxes/index.js';
import { runOwnScript } from './archive.js';
import { isDependencyInput } from './setup-key.js';
import type { SetupChanges } from './types.js';

const DELETED = '0'.repeat(40);
/** They are stored with the task's progress. */
const MAX_PATHS = 5000;
const LOCK_FILE = /(\.lock(b|file|ed)?|[-.]lock\.\w+|npm-shrinkwrap\.json|go(\.work)?\.sum|Package\.resolved)$/;

/** Works on a copy of the index, and stores no object. Installed dependencies are never published anyway. */
const differences = (base: string) => `export GIT_INDEX_FILE=.git/setup-index
cp .git/index $GIT_INDEX_FILE || exit 1
git ls-files -z --modified --others --exclude-standard -x node_modules/ -x site-packages/ | grep -zv '/$' |
  git update-index -z --add --remove --replace --info-only --stdin &&
  git diff-index --cached --no-renames --no-abbrev -z ${base}
status=$?; rm -f $GIT_INDEX_FILE; exit $status`;

/** The files in a running sandbox that differ from this commit. */
export async function changedFiles(sandbox: Sandbox, base: string): Promise<SetupChanges> {
  const records = (await runOwnScript(sandbox, differences(base))).matchAll(/:\d+ \d+ \w+ (\w+) \w\0([^\0]+)\0/g);
  return Object.fromEntries(Array.from(records, ([, blob, path]) => [path, blob]));
}

/** Of the files that differ after a setup, those that held none of the agent's work before it. */
export function onlyBySetup(before: SetupChanges, after: SetupChanges, known: SetupChanges): SetupChanges {
  const entries = Object.entries(after).filter(
    ([path]) => !Object.hasOwn(before, path) || before[path] === known[path],
  );
  return Object.fromEntries(entries.slice(0, MAX_PATHS));
}

/**
 * `tree` without the changes since `start` that are still as setup left them. A lock file stays when the agent changed
 * a manifest in its folder or below, since the two belong together.
 */
export async function withoutSetupChanges(workspace: Workspace, start: string, tree: string, known: SetupChanges) {
  if (Object.keys(known).length === 0) return { tree, paths: [] };
  const blobs = new Map((await workspace.listFiles(tree)).map(({ path, blob }) => [path, blob]));
  const changed = (await workspace.changes(start, tree)).map(({ path }) => path);
  const isSetups = (path: string) => known[path] === (blobs.get(path) ?? DELETED);
  const manifests = changed.filter((path) => !isSetups(path) && isManifest(path));
  const followsManifest = (path: string) => {
    const folder = posix.dirname(path);
    return LOCK_FILE.test(path) && manifests.some((manifest) => folder === '.' || manifest.startsWith(`${folder}/`));
  };
  const paths = changed.filter((path) => isSetups(path) && !followsManifest(path));
  return { tree: paths.length > 0 ? await workspace.overlay(tree, start, paths) : tree, paths };
}

const isManifest = (path: string) =>
  isDependencyInput(path) && !/(^|\/)(\.gitignore|Makefile|[Jj]ustfile|CMakeLists\.txt|\.propr\/.*)$/.test(path);
