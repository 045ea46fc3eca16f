import { chmodSync, lstatSync, readdirSync, rmdirSync, statfsSync, unlinkSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 10;
const BLOCK_BYTES = 512;

/** A file system runs out of either. */
export interface Room {
  bytes: number;
  files: number;
}

export interface WrittenFile {
  /** Below the folder, as `latin1` text, which holds any bytes. */
  path: string;
  bytes: number;
  isDirectory: boolean;
  /** How many entries its folder has. */
  siblings: number;
}

/** Some file systems, such as Btrfs, have no fixed number of inodes and report 0. */
export function roomAt(path: string): { free: Room; total: Room } {
  const { bavail, blocks, bsize, ffree, files } = statfsSync(path);
  return {
    free: { bytes: bavail * bsize, files: files > 0 ? ffree : Number.POSITIVE_INFINITY },
    total: { bytes: blocks * bsize, files: files > 0 ? files : Number.POSITIVE_INFINITY },
  };
}

const below = (root: string, path: string) => Buffer.concat([Buffer.from(root), Buffer.from(`/${path}`, 'latin1')]);

/** Files come and go under a live sandbox, and may be closed to us. */
function attempt<Result>(call: () => Result): Result | undefined {
  try {
    return call();
  } catch {
    return undefined;
  }
}

/** Calls `visit` for what was made or written since then, shallow files first. Follows no link. */
export async function forEachWritten(
  root: string,
  { since, until = Number.POSITIVE_INFINITY, unlock = false }: { since: number; until?: number; unlock?: boolean },
  visit: (file: WrittenFile) => void,
): Promise<void> {
  const directories = [''];
  let sliceStart = performance.now();
  for (const directory of directories) {
    const names = attempt(() => readdirSync(below(root, directory), 'latin1')) ?? [];
    for (const name of names) {
      if (performance.now() - sliceStart > SLICE_MS) {
        await setImmediate();
        if (Date.now() > until) return;
        sliceStart = performance.now();
      }
      const path = directory + name;
      const stats = attempt(() => lstatSync(below(root, path)));
      if (!stats) continue;
      const isDirectory = stats.isDirectory();
      if (isDirectory) directories.push(`${path}/`);
      if (isDirectory && unlock) attempt(() => chmodSync(below(root, path), stats.mode | 0o700));
      // Not the change time, which handing the checkout to the sandbox's user sets on every file.
      if (Math.max(stats.mtimeMs, stats.birthtimeMs) < since) continue;
      visit({ path, bytes: (stats.blocks * BLOCK_BYTES) / stats.nlink, isDirectory, siblings: names.length });
    }
  }
}

/**
 * Deletes the largest files that a run wrote until the rest can be saved and `reserve` stays free. Gives their paths.
 * No sandbox may be running.
 */
export async function trimToFit(
  workspace: string,
  { since, reserve, maxFileBytes }: { since: number; reserve: Room; maxFileBytes: number },
): Promise<string[]> {
  const written: WrittenFile[] = [];
  await forEachWritten(workspace, { since, unlock: true }, (file) => void written.push(file));
  const { free } = roomAt(workspace);
  const kept: Room = { bytes: written.reduce((sum, { bytes }) => sum + bytes, 0), files: written.length };
  // Saving copies them twice: into git's objects, and into the database.
  const allowed = (unit: keyof Room) => Math.max(free[unit] + kept[unit] - reserve[unit], free[unit]) / 3;
  const budget: Room = { bytes: allowed('bytes'), files: allowed('files') };
  const deleted = new Set<WrittenFile>();
  const remove = async (file: WrittenFile) => {
    const wasRemoved = attempt(() => {
      (file.isDirectory ? rmdirSync : unlinkSync)(below(workspace, file.path));
      return true;
    });
    if (!wasRemoved) return;
    kept.bytes -= file.bytes;
    kept.files--;
    if (deleted.add(file).size % 1000 === 0) await setImmediate();
  };

  if (kept.bytes > budget.bytes) {
    // Half a dump is of no use to anyone, so every file that is too large to be saved goes.
    for (const file of written.sort((one, other) => other.bytes - one.bytes)) {
      if (file.bytes > 0 && (kept.bytes > budget.bytes || file.bytes > maxFileBytes)) await remove(file);
    }
  }
  if (kept.files > budget.files) {
    for (const file of written.sort((one, other) => other.siblings - one.siblings)) {
      if (kept.files > budget.files && !deleted.has(file)) await remove(file);
    }
  }
  return [...deleted].map(({ path }) => Buffer.from(path, 'latin1').toString());
}
