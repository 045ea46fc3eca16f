import { chmodSync, lchownSync, lstatSync, mkdirSync, renameSync, statfsSync, statSync } from 'node:fs';
import { posix } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { makeDirectory, removeTree } from './files.js';
import type { Slot } from './slot.js';
import { below, childOf, entriesOf, grantOwner, pacer } from './sweep.js';

/** File times come from a clock that lags by up to one tick of the kernel. */
const CLOCK_TICK_MS = 20;

const FILE_SYSTEMS = {
  ext4: 0xef53,
  xfs: 0x58465342,
  btrfs: 0x9123683e,
  zfs: 0x2fc12fc1,
  f2fs: 0xf2f52010,
  overlay: 0x794c7630,
};

/** On tmpfs a write through `mmap` need not change a file's times, and a network file system has its own clock. */
export function recordsEveryChange(path: string): boolean {
  return Object.values(FILE_SYSTEMS).includes(statfsSync(path).type);
}

/**
 * Makes the files those of a fresh checkout of `commit`. Nothing is repaired in place: folders in which nothing
 * was touched move to a new tree, and git writes the rest anew. "Touched" is the inode's change time, to the
 * nanosecond, which every write, chmod, link or attribute advances and no unprivileged process can set.
 */
export async function scrub(slot: Slot, base: string, commit: string): Promise<void> {
  const sealedAt = statSync(slot.seal).ctimeMs;
  const owner = lstatSync(slot.files);
  if (!recordsEveryChange(slot.root)) throw new Error('The file system may not record every change.');
  if (sealedAt > Date.now() + CLOCK_TICK_MS) throw new Error('The clock was set back.');

  grantOwner(slot.files, 0o700);
  const used = slot.temporary();
  renameSync(slot.files, used);
  makeDirectory(slot.files);
  const kept = await untouchedDirectories(used, await trackedDirectories(slot, base), sealedAt);
  for (const path of kept) {
    makeParents(slot.files, path);
    renameSync(below(used, path), below(slot.files, path));
  }

  const startedAt = Date.now() - CLOCK_TICK_MS;
  await slot.git.bytes(['read-tree', '--reset', '-u', commit], slot.checkout);
  // The folders inside a renamed one look untouched, though they are in the wrong place.
  await slot.git.bytes(['clean', '-ffdxq'], slot.checkout);
  if (owner.uid !== process.getuid?.()) await handOver(slot, owner, new Set(kept), startedAt);
  await removeTree(slot.gitDir);
  slot.initialise();
}

/** Each folder of the commit, and whether it may be kept whole. Git does not clean inside a submodule. */
async function trackedDirectories({ git }: Slot, commit: string): Promise<Map<string, boolean>> {
  const directories = new Map<string, boolean>();
  for (const record of await git.records(['ls-tree', '-r', '-d', '-z', commit], {}, 'latin1')) {
    const path = record.slice(record.indexOf('\t') + 1);
    if (!record.startsWith('160000')) directories.set(path, true);
    else for (let up = posix.dirname(path); up !== '.'; up = posix.dirname(up)) directories.set(up, false);
  }
  return directories;
}

async function untouchedDirectories(root: string, tracked: Map<string, boolean>, sealedAt: number) {
  const pace = pacer();
  const isOld = (path: string) => lstatSync(below(root, path)).ctimeMs < sealedAt;
  const visit = async (directory: string): Promise<string[]> => {
    let whole = tracked.get(directory) === true && isOld(directory);
    if (!whole) grantOwner(below(root, directory), 0o700);
    const kept: string[][] = [];
    for (const entry of entriesOf(below(root, directory))) {
      const path = childOf(directory, entry.name);
      if (entry.isDirectory()) {
        const inside = tracked.has(path) ? await visit(path) : [];
        whole &&= inside[0] === path;
        kept.push(inside);
      } else whole &&= (entry.isFile() || entry.isSymbolicLink()) && isOld(path);
    }
    await pace();
    return whole ? [directory] : kept.flat();
  };
  return visit('');
}

function makeParents(root: string, path: string): void {
  const parent = posix.dirname(path);
  if (parent === '.' || lstatSync(below(root, parent), { throwIfNoEntry: false })) return;
  makeParents(root, parent);
  mkdirSync(below(root, parent));
  chmodSync(below(root, parent), 0o755);
}

/** Gives the new files to the sandbox's user now. Left to the sandbox, that would count as touching them. */
async function handOver(slot: Slot, owner: { uid: number; gid: number }, kept: Set<string>, startedAt: number) {
  const pace = pacer();
  const directories = [''];
  lchownSync(slot.files, owner.uid, owner.gid);
  for (const directory of directories) {
    for (const entry of entriesOf(below(slot.files, directory))) {
      const path = childOf(directory, entry.name);
      if (kept.has(path)) continue;
      lchownSync(below(slot.files, path), owner.uid, owner.gid);
      if (entry.isDirectory()) directories.push(path);
    }
    await pace();
  }
  // Git trusts a file written in an earlier second, and would miss an edit made in the second of the chown.
  const now = Date.now();
  if (Math.floor(now / 1000) > Math.floor(startedAt / 1000)) await setTimeout(1000 - (now % 1000) + CLOCK_TICK_MS);
  await slot.git.bytes(['update-index', '-q', '--refresh'], slot.checkout);
}
