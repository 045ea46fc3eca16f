import type { History } from '../../adapters/git/index.js';

const MAX_FILES = 2000;
const MAX_FILE_BYTES = 1024 * 1024;
const MAX_TOTAL_BYTES = 64 * 1024 * 1024;

/** A file on the base and on the change. Its text is null on the side that lacks it. */
export interface FileVersions {
  path: string;
  before: string | null;
  after: string | null;
}

/** Leaves out the files that neither side has, and those past the limits. */
export type ReadVersions = (paths: string[]) => Promise<Map<string, FileVersions>>;

export function versionReader(history: History, base: string, change: string): ReadVersions {
  let room = MAX_TOTAL_BYTES;

  return async (all) => {
    const paths = all.slice(0, MAX_FILES);
    if (paths.length === 0) return new Map();
    const list = async (commit: string) =>
      new Map((await history.listFiles(commit, paths)).map((file) => [file.path, file]));
    const [before, after] = await Promise.all([list(base), list(change)]);
    const entriesOf = (path: string) => [before.get(path), after.get(path)].filter((entry) => entry !== undefined);
    const wanted = paths.filter((path) => {
      const size = Math.max(...entriesOf(path).map((entry) => entry.size));
      if (size < 0 || size > Math.min(MAX_FILE_BYTES, room)) return false;
      room -= 2 * size;
      return true;
    });
    const blobs = wanted.length > 0 ? await history.readBlobs(wanted.flatMap(entriesOf).map(({ blob }) => blob)) : null;
    const textOf = (entry?: { blob: string }) => (entry ? new TextDecoder().decode(blobs?.get(entry.blob)) : null);
    return new Map(
      wanted.map((path) => [path, { path, before: textOf(before.get(path)), after: textOf(after.get(path)) }]),
    );
  };
}
