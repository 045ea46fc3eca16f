import type { Runner } from './runner.js';

const INSTALLED =
  /(^|\/)(node_modules|bower_components|jspm_packages|\.pnpm-store|\.npm|\.yarn\/(cache|unplugged)|site-packages|__pypackages__|[^/]+\.egg-info|\.eggs|\.tox|\.nox|vendor\/bundle|\.gradle|\.terraform|\.dart_tool)$/;
/** Entries that only a tool writes: into a virtual environment, Cargo's `target` and other caches, or `node_modules`. */
const MARKERS = new Set(['pyvenv.cfg', 'conda-meta', 'CACHEDIR.TAG']);
const NODE_MARKERS = new Set(['.package-lock.json', '.modules.yaml', '.yarn-integrity', '.yarn-state.yml']);
/** Tests of module resolution have folders with these names that are written by hand. */
const FIXTURE = /(^|\/)_{0,2}(fixtures?|testdata)_{0,2}\//i;
const MAX_ARGUMENTS = 500;

export function isDependencyFolder(path: string, entries: { name: string }[]): boolean {
  if (path === '') return false;
  const names = entries.map(({ name }) => name);
  if (/(^|\/)__pycache__$/.test(path)) return true;
  if (INSTALLED.test(path) && (!FIXTURE.test(path) || names.some((name) => NODE_MARKERS.has(name)))) return true;
  if (/(^|\/)vendor$/.test(path)) return names.includes('autoload.php') && names.includes('composer');
  if (/(^|\/)Pods$/.test(path)) return names.includes('Manifest.lock');
  return !FIXTURE.test(path) && names.some((name) => MARKERS.has(name));
}

/** Those that would be added. A repository that commits such a folder goes on doing so. */
export async function newFolders(git: Runner, place: { workTree: string; index: string }, folders: string[]) {
  const listed = new Set<string>();
  const args = ['--literal-pathspecs', 'ls-files', '-z', '--others', '--exclude-standard', '--directory'];
  for (let start = 0; start < folders.length; start += MAX_ARGUMENTS) {
    const some = folders.slice(start, start + MAX_ARGUMENTS).map((folder) => `${folder}/`);
    for (const path of await git.records([...args, '--no-empty-directory', '--', ...some], place)) listed.add(path);
  }
  return folders.filter((folder) => listed.has(`${folder}/`));
}
