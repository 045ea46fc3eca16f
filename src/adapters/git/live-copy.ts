import { constants, mkdirSync, realpathSync, renameSync } from 'node:fs';
import { lstat, open, readlink, symlink, writeFile } from 'node:fs/promises';
import { isDependencyFolder } from './dependency-folders.js';
import { hasErrno, removeTree } from './files.js';
import { gitFailed } from './runner.js';
import { Slot } from './slot.js';
import { nulSeparated, snapshot } from './snapshot.js';
import { below, childOf, entriesOf } from './sweep.js';

const { O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = constants;
/** What an agent's next step does to an entry between our listing it and opening it. */
const CHANGED_MEANWHILE = ['ENOENT', 'ENOTDIR', 'ELOOP', 'EINVAL', 'ENXIO', 'ENAMETOOLONG'];
const CHECK_IGNORE = ['check-ignore', '--no-index', '-z', '--stdin'];

interface Pass {
  root: string;
  /** Each copied file's inode and change time, so that the next pass moves it instead of copying it again. */
  stamps: Map<string, string>;
  /** Each tracked file and folder, and whether it is a submodule. */
  tracked: Map<string, boolean>;
  /** Tracked folders of dependencies, in which everything counts. */
  vendored: string[];
  bytesLeft: number;
}

/**
 * The files of a workspace whose sandbox is still running. Git must not read those, so they are copied out first,
 * through handles that follow no link whatever the agent does meanwhile.
 */
export class LiveCopy {
  private previous: Pass | undefined;

  constructor(private readonly slot: Slot) {}

  /** Null when one file, or the new files together, are over the limit. */
  async tree(maxBytes: number): Promise<string | null> {
    const tracked = await this.tracked();
    const pass: Pass = { root: this.slot.temporary(), stamps: new Map(), tracked, vendored: [], bytesLeft: maxBytes };
    mkdirSync(pass.root);
    try {
      for (let level = ['']; level.length > 0 && pass.bytesLeft >= 0; )
        level = await this.copyLevel(pass, level, maxBytes);
    } finally {
      const stale = this.previous;
      this.previous = pass;
      if (stale) await removeTree(stale.root);
    }
    return pass.bytesLeft < 0 ? null : (await snapshot(new Slot(this.slot.root, this.slot.git, pass.root))).tree;
  }

  private async tracked(): Promise<Pass['tracked']> {
    const tracked = new Map<string, boolean>();
    const { git, trackingIndex: index } = this.slot;
    for (const record of await git.records(['ls-files', '--stage', '-z'], { index }, 'latin1')) {
      const path = record.slice(record.indexOf('\t') + 1);
      tracked.set(path, record.startsWith('160000'));
      for (const { index: end } of path.matchAll(/\//g)) tracked.set(path.slice(0, end), false);
    }
    return tracked;
  }

  /** Copies what these folders hold, and gives the folders among that. One level at a time keeps out of ignored ones. */
  private async copyLevel(pass: Pass, directories: string[], maxBytes: number): Promise<string[]> {
    const listed = new Map<string, { name: string; path: string; isDirectory: boolean }[]>();
    for (const directory of directories) {
      await this.within(directory, async (handle) => {
        const entries = entriesOf(Buffer.from(handle))
          .filter(({ name }) => name.toLowerCase() !== '.git')
          .map((entry) => ({
            name: entry.name,
            path: childOf(directory, entry.name),
            isDirectory: entry.isDirectory(),
          }));
        if (holdsNewDependencies(pass, directory, entries)) return;
        for (const { name, path, isDirectory } of entries) {
          if (isDirectory) mkdirSync(below(pass.root, path));
          else if (name === '.gitignore') await this.copy(pass, below(handle, name), path, maxBytes);
        }
        listed.set(directory, entries);
      });
    }
    const everything = [...listed.values()].flat();
    const ignored = await this.ignored(
      pass,
      everything.map(({ path }) => path),
    );
    for (const [directory, entries] of listed) {
      await this.within(directory, async (handle) => {
        for (const { name, path, isDirectory } of entries) {
          if (isDirectory || name === '.gitignore' || ignored.has(path)) continue;
          await this.copy(pass, below(handle, name), path, maxBytes);
        }
      });
    }
    return everything
      .filter(({ path, isDirectory }) => isDirectory && !ignored.has(path) && !pass.tracked.get(path))
      .map(({ path }) => path);
  }

  private async ignored({ root, tracked }: Pass, paths: string[]): Promise<Set<string>> {
    // "./" keeps git from reading a leading colon as a pattern.
    const input = nulSeparated(paths.filter((path) => !tracked.has(path)).map((path) => `./${path}`));
    const outcome = await this.slot.git.attempt(CHECK_IGNORE, { workTree: root, input });
    if (outcome.code !== 0 && outcome.code !== 1) throw gitFailed(CHECK_IGNORE, outcome);
    return new Set(
      outcome.stdout
        .toString('latin1')
        .split('\0')
        .map((path) => path.slice('./'.length)),
    );
  }

  /** Gives a path to the folder that stays true to it, unless a link lay on the way there. */
  private async within(directory: string, use: (handle: string) => Promise<void>): Promise<void> {
    const path = below(realpathSync(this.slot.files), directory);
    const folder = await open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW).catch(skipIfChanged);
    if (!folder) return;
    try {
      const handle = `/proc/self/fd/${folder.fd}`;
      if (path.equals(await readlink(handle, 'buffer'))) await use(handle).catch(skipIfChanged);
    } finally {
      await folder.close();
    }
  }

  private async copy(pass: Pass, source: Buffer, path: string, maxBytes: number): Promise<void> {
    const target = below(pass.root, path);
    try {
      const stats = await lstat(source);
      if (stats.isSymbolicLink()) return await symlink(await readlink(source, 'buffer'), target);
      if (stats.size > maxBytes || !pass.tracked.has(path)) pass.bytesLeft -= stats.size;
      if (!stats.isFile() || pass.bytesLeft < 0) return;
      const stamp = `${stats.ino} ${stats.ctimeMs} ${stats.size}`;
      if (this.previous?.stamps.get(path) === stamp) renameSync(below(this.previous.root, path), target);
      else await copyRegularFile(source, target);
      pass.stamps.set(path, stamp);
    } catch (error) {
      skipIfChanged(error);
    }
  }
}

/** A snapshot leaves those out, so they must not use up the limit. */
function holdsNewDependencies({ tracked, vendored }: Pass, directory: string, entries: { name: string }[]): boolean {
  if (!isDependencyFolder(directory, entries)) return false;
  if (vendored.some((folder) => directory.startsWith(`${folder}/`))) return false;
  if (tracked.has(directory)) vendored.push(directory);
  return !tracked.has(directory);
}

async function copyRegularFile(source: Buffer, target: Buffer): Promise<void> {
  const file = await open(source, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    const stats = await file.stat();
    if (!stats.isFile()) return;
    // Not `copyFile`, which would carry a setuid bit over to a file of ours.
    const mode = stats.mode & 0o100 ? 0o700 : 0o600;
    await writeFile(target, file.createReadStream({ autoClose: false, end: stats.size }), { mode });
  } finally {
    await file.close();
  }
}

function skipIfChanged(error: unknown): undefined {
  if (!hasErrno(error, ...CHANGED_MEANWHILE)) throw error;
}
