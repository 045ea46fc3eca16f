import { statSync } from 'node:fs';
import { join } from 'node:path';
import { FETCHED_REFS } from './fetcher.js';
import { namesIn, removeTree, tryRename } from './files.js';
import { ageOf, isAbandoned, type Layout } from './layout.js';
import type { Runner } from './runner.js';

const DAY_MS = 24 * 3_600_000;

const COLLECTION = {
  'gc.auto': '2000',
  'gc.autoDetach': 'false',
  'gc.reflogExpire': 'never',
  'gc.reflogExpireUnreachable': 'never',
  'gc.writeCommitGraph': 'false',
};

export async function tidyRepository(layout: Layout, git: Runner): Promise<void> {
  // The rename takes it from under any task that wants it at this moment.
  const discard = async (path: string) => {
    const claimed = layout.newScratch();
    if (tryRename(path, claimed)) await removeTree(claimed);
  };
  for (const name of namesIn(layout.scratch).filter(isAbandoned)) await discard(join(layout.scratch, name));
  for (const name of namesIn(layout.spare)) if (ageOf(name) > DAY_MS) await discard(join(layout.spare, name));

  if (namesIn(layout.held).length || namesIn(layout.scratch).length) return;
  const fetched = olderThan(join(layout.mirror, FETCHED_REFS), 30 * DAY_MS);
  const copies = [layout.submodules, layout.lfs].flatMap((folder) => olderThan(folder, 7 * DAY_MS));
  for (const path of [...copies, ...fetched]) await discard(path);
  await git.at(layout.mirror).bytes(['gc', '--auto', '--quiet'], { config: COLLECTION, deadlineMs: DAY_MS / 24 });
}

function olderThan(directory: string, ageMs: number): string[] {
  const isOld = (path: string) => Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > ageMs;
  return namesIn(directory)
    .map((name) => join(directory, name))
    .filter(isOld);
}
