import { chmodSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join, posix } from 'node:path';
import { copyIndex } from './files.js';
import { objectId } from './names.js';
import { gitFailed } from './runner.js';
import { RUNTIME_PATHS, type Slot } from './slot.js';
import { statWithin, sweep } from './sweep.js';
import { GITLINK, gitlinkEntries, gitlinksOf, nulTerminated, removalOf, stageEntries } from './tracking.js';

const ABSENT = '000000';
const LINK = '120000';
const CHECK_IGNORE = ['check-ignore', '--no-index', '-z', '--stdin'];

interface Staged {
  path: string;
  oldMode: string;
  mode: string;
  id: string;
}

/** A shell line for the sandbox, whose output `applyStaged` takes. No git on the host may read the agent's `.git`. */
export const listStaged = (base: string) =>
  `test -f .git/index && git -c core.fsmonitor= diff-index --cached --no-renames --no-abbrev --ignore-submodules=none -z ${objectId(base)}`;

/** The agent can make the listing say anything. */
function parseStaged(listing: string): Staged[] {
  const records = Array.from(listing.matchAll(/:(\d{6}) (\d{6}) \w+ ([0-9a-f]{40}) [ADMT]\0([^\0]+)\0/g));
  return records
    .map(([, oldMode = '', mode = '', id = '', path = '']) => ({ oldMode, mode, id, path }))
    .filter(({ path }) => path.split('/').every((name) => !/^(\.{0,2}|\.git)$/i.test(name)));
}

/** Makes later snapshots follow what only an index can say. Gives the staged paths that stay out. */
export async function applyStaged(slot: Slot, listing: string, start: string): Promise<string[]> {
  const staged = parseStaged(listing);
  const hasSubmodules = statWithin(slot.files, '.gitmodules') || staged.some(({ oldMode }) => oldMode === GITLINK);
  const telling = staged.filter(({ oldMode, mode }) => oldMode !== mode || mode === GITLINK);
  if (telling.length === 0 && !hasSubmodules) return [];

  const { dependencyFolders } = await sweep(slot);
  const onDisk = telling.filter(({ path }) => statWithin(slot.files, path)?.isDirectory() === false);
  for (const { path, oldMode, mode } of onDisk) {
    const stats = statWithin(slot.files, path);
    // A new file that was staged as plain may have been made executable since.
    if (!stats?.isFile() || !mode.startsWith('100') || (oldMode === ABSENT && mode === '100644')) continue;
    chmodSync(join(slot.files, path), (stats.mode & 0o666) | (mode === '100755' ? 0o111 : 0));
  }

  const ignored = await ignoredAmong(slot, onDisk);
  const isBarred = (path: string) =>
    [...dependencyFolders, ...RUNTIME_PATHS].some((folder) => `${path}/`.startsWith(`${folder}/`));
  const forced = ignored.filter(({ oldMode }) => oldMode === ABSENT).map(({ path }) => path);
  const added = forced.filter((path) => !isBarred(path));
  // Any content will do: a snapshot reads the file once the index lists it.
  const empty = added.length > 0 && (await slot.git.text(['hash-object', '-w', '--stdin'], { input: '' }));
  const submodules = await stagedSubmodules(slot, telling, start);
  const entries = [
    ...added.map((path) => `100644 ${empty}\t${path}`),
    ...ignored.filter(({ mode }) => mode === ABSENT).map(({ path }) => removalOf(path)),
    ...submodules.entries,
  ];
  if (entries.length > 0) {
    const index = slot.temporary();
    copyIndex(slot.trackingIndex, index);
    await stageEntries(slot.git, index, entries);
    renameSync(index, slot.restoredIndex);
  }
  const onlyStaged = telling.filter(
    ({ path, mode }) => mode === LINK && !statWithin(slot.files, path)?.isSymbolicLink(),
  );
  return [...forced.filter(isBarred), ...onlyStaged.map(({ path }) => path), ...submodules.leftOut];
}

async function ignoredAmong({ git, files }: Slot, staged: Staged[]): Promise<Staged[]> {
  if (staged.length === 0) return [];
  // "./" keeps git from reading a leading colon as a pattern.
  const input = nulTerminated(staged.map(({ path }) => `./${path}`));
  const outcome = await git.attempt(CHECK_IGNORE, { workTree: files, input });
  if (outcome.code !== 0 && outcome.code !== 1) throw gitFailed(CHECK_IGNORE, outcome);
  const ignored = new Set(outcome.stdout.toString().split('\0'));
  return staged.filter(({ path }) => ignored.has(`./${path}`));
}

/** A repository that `.gitmodules` does not name is no submodule: its files are published, as those of any folder. */
async function stagedSubmodules(slot: Slot, staged: Staged[], start: string) {
  const { git, files, trackingIndex: index } = slot;
  const hasList = statWithin(files, '.gitmodules')?.isFile();
  const links = staged.filter(({ oldMode, mode }) => oldMode === GITLINK || mode === GITLINK);
  if (!hasList && links.length === 0) return { entries: [], leftOut: [] };
  const list = hasList ? readFileSync(join(files, '.gitmodules'), 'utf8') : '';
  const declared = new Set(Array.from(list.matchAll(/^[ \t]*path[ \t]*=(.*)$/gm), ([, path = '']) => unquoted(path)));
  const wanted = await gitlinksOf(git, { revision: objectId(start) });
  const leftOut: string[] = [];
  for (const { path, mode, id } of links) {
    if (mode !== GITLINK) {
      if (declared.has(path)) leftOut.push(path);
      else wanted.delete(path);
    } else if ((declared.has(path) || wanted.has(path)) && !/^0+$/.test(id) && ensureFolder(files, path)) {
      wanted.set(path, id);
    } else if (!statWithin(files, path)?.isDirectory()) leftOut.push(path);
  }
  return { entries: gitlinkEntries(await gitlinksOf(git, { index }), wanted), leftOut };
}

const unquoted = (value: string) => value.trim().replace(/^"(.*)"$/, '$1');

/** Git takes a submodule without its folder for a deleted one. False when something else is in the way. */
function ensureFolder(root: string, path: string): boolean {
  if (path === '.') return true;
  if (!ensureFolder(root, posix.dirname(path))) return false;
  const stats = statWithin(root, path);
  if (!stats) mkdirSync(join(root, path));
  return !stats || stats.isDirectory();
}
