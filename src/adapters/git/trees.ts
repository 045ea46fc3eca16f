import { rmSync } from 'node:fs';
import { PullwrightError } from '../../contract/index.js';
import { makeDirectory, removeTree } from './files.js';
import { mergeBases, pairs } from './history.js';
import { objectId } from './names.js';
import { gitFailed } from './runner.js';
import type { Slot } from './slot.js';
import { nulSeparated } from './snapshot.js';
import type { Workspace } from './types.js';

/** A path may name a folder. */
export async function overlay(
  slot: Slot,
  onto: string,
  from: string,
  paths: string[],
  texts: Map<string, string>,
): Promise<string> {
  const { git } = slot;
  const wanted = new Set(paths.map((path) => Buffer.from(path.replace(/\/$/, '')).toString('latin1')));
  const isWanted = (path: string) =>
    path.split('/').some((_, end, parts) => wanted.has(parts.slice(0, end + 1).join('/')));
  const changes = pairs(await git.records(['diff-tree', '-r', '-z', objectId(onto), objectId(from)], {}, 'latin1'));
  const entries = changes
    .filter(([, path]) => isWanted(path))
    .map(([change, path]) => {
      // A deleted path has mode 0, which removes it from the index too.
      const [, mode, , blob] = change.split(' ');
      return `${mode} ${blob}\t${path}`;
    });
  const modes = new Map(changes.map(([change, path]) => [path, change.slice(1, 7)]));
  for (const [name, text] of texts) {
    const path = Buffer.from(name).toString('latin1');
    const blob = await git.text(['hash-object', '-w', '--stdin', '--no-filters'], { input: text });
    entries.push(`${modes.get(path) === '100755' ? '100755' : '100644'} ${blob}\t${path}`);
  }
  const index = slot.temporary();
  try {
    await git.bytes(['read-tree', onto], { index });
    await git.bytes(['update-index', '-z', '--index-info'], { index, input: nulSeparated(entries) });
    return await git.text(['write-tree'], { index });
  } finally {
    rmSync(index, { force: true });
  }
}

/** Merges in a folder of its own, since `merge-tree` takes a chosen base only from git 2.40 on. */
export async function merge(slot: Slot, { ours, theirs, base }: Parameters<Workspace['merge']>[0]) {
  const { git } = slot;
  const bases = base ? [objectId(base)] : await mergeBases(git, ours, theirs);
  if (!bases.length) throw new PullwrightError('git_failed', 'The branches share no history; merge them by hand.');
  const place = { workTree: slot.temporary(), index: slot.temporary() };
  makeDirectory(place.workTree);
  try {
    await git.bytes(['read-tree', '--reset', '-u', objectId(ours)], place);
    const args = ['merge-recursive', ...bases, '--', ours, objectId(theirs)];
    const labels = { [`GITHEAD_${ours}`]: 'ours', [`GITHEAD_${theirs}`]: 'theirs' };
    const outcome = await git.attempt(args, { ...place, env: labels });
    if (outcome.code !== 0 && outcome.code !== 1) throw gitFailed(args, outcome);
    const conflicts = outcome.code === 1 ? await stageConflicts(slot, place) : [];
    return { tree: await git.text(['write-tree'], place), conflicts };
  } finally {
    await removeTree(place.workTree, place.index);
  }
}

async function stageConflicts({ git }: Slot, place: { workTree: string; index: string }): Promise<string[]> {
  const unmerged = await git.records(['ls-files', '-z', '--unmerged'], place, 'latin1');
  // Where a file meets a folder, git puts the file aside under another name.
  const putAside = await git.records(['ls-files', '-z', '--others'], place, 'latin1');
  const pathOf = (entry: string) => entry.slice(entry.indexOf('\t') + 1);
  const paths = [...new Set([...unmerged.map(pathOf), ...putAside])];
  // A submodule has no file to hold markers, so it stays as ours.
  const ourSubmodules = unmerged.filter((entry) => /^160000 \w+ 2\t/.test(entry));
  const entries = [
    ...paths.map((path) => `0 ${'0'.repeat(40)}\t${path}`),
    ...ourSubmodules.map((entry) => entry.replace(' 2\t', ' 0\t')),
  ];
  await git.bytes(['update-index', '-z', '--index-info'], { ...place, input: nulSeparated(entries) });
  const files = await git.records(['ls-files', '-z', '--others'], place, 'latin1');
  await git.bytes(['update-index', '--add', '--replace', '-z', '--stdin'], { ...place, input: nulSeparated(files) });
  return paths.map((path) => Buffer.from(path, 'latin1').toString());
}
