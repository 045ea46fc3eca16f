import { existsSync, renameSync, rmSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { newFolders } from './dependency-folders.js';
import { copyIndex, removeTree } from './files.js';
import { pairs } from './history.js';
import { uneditedFiles } from './lfs/checkout.js';
import { objectId } from './names.js';
import { gitFailed } from './runner.js';
import { RUNTIME_PATHS, type Slot } from './slot.js';
import { below, sweep } from './sweep.js';
import { nulTerminated, stageEntries } from './tracking.js';
import type { Snapshot } from './types.js';

/** As patterns: git refuses a literal path that leads through a link or a submodule, even to exclude it. */
const EXCLUSIONS = RUNTIME_PATHS.map((path) => path.replace('r/', '[r]/')).flatMap((path) => [
  `:!${path}`,
  `:!${path}/*`,
]);
const ADD = ['add', '--all', '--ignore-errors', '--pathspec-from-file=-', '--pathspec-file-nul'];

type LeftOut = Omit<Snapshot, 'tree'>;

export async function snapshot(slot: Slot): Promise<Snapshot> {
  return withFilesStaged(slot, async (index, leftOut) => ({
    tree: await slot.git.text(['write-tree'], { index }),
    ...leftOut,
  }));
}

export async function restoreSnapshot(slot: Slot, revision: string): Promise<void> {
  const reset = ['read-tree', '--reset', objectId(revision)];
  await withFilesStaged(slot, async (index) => {
    await slot.git.bytes([...reset, '-u'], { workTree: slot.files, index });
    copyIndex(slot.trackingIndex, index);
    await slot.git.bytes(reset, { workTree: slot.files, index });
    renameSync(index, slot.restoredIndex);
  });
}

/**
 * Stages into a copy of the index. Git compares timestamps by the second, so an index that had recorded an agent's
 * files could miss a later edit that keeps their size and modification time.
 */
async function withFilesStaged<Result>(slot: Slot, use: (index: string, leftOut: LeftOut) => Promise<Result>) {
  const index = slot.temporary();
  const place = { workTree: slot.files, index };
  try {
    const { refused, hasAttributes, dependencyFolders } = await sweep(slot);
    copyIndex(slot.trackingIndex, index);
    const dependencies = await newFolders(slot.git, place, dependencyFolders);
    const fromLfs = await uneditedFiles(slot);
    const excluded = [...dependencies, ...fromLfs.map(({ path }) => path)].map((path) => `:(exclude,literal)${path}`);
    const add = () => slot.git.attempt(ADD, { ...place, input: nulTerminated(['.', ...EXCLUSIONS, ...excluded]) });
    let outcome = await add();
    if (outcome.stderr.includes('Permission denied')) {
      await sweep(slot, { openFiles: true });
      copyIndex(slot.trackingIndex, index);
      outcome = await add();
    }
    // 1 means that some paths were left out.
    if (outcome.code !== 0 && outcome.code !== 1) throw gitFailed(ADD, outcome);
    const skipped = outcome.stderr.matchAll(/^error: (?:invalid path|unable to index file) '(.*?)'$/gms);
    if (hasAttributes) await unstageConversions(slot, index);
    await stageEntries(
      slot.git,
      index,
      fromLfs.map(({ entry }) => entry),
    );
    return await use(index, {
      refused: [...new Set([...refused, ...Array.from(skipped, ([, path = '']) => path)])],
      dependencies,
    });
  } finally {
    rmSync(index, { force: true });
  }
}

/** Attributes can make git store a file differently from how it was committed, although nobody edited it. */
async function unstageConversions(slot: Slot, index: string): Promise<void> {
  const { git, files } = slot;
  const original = slot.temporary();
  const pristine = slot.temporary();
  copyIndex(slot.trackingIndex, original);
  try {
    const tree = await git.text(['write-tree'], { index: original });
    const fields = await git.records(['diff-index', '--cached', '-z', '--diff-filter=M', tree], { index }, 'latin1');
    const edited = pairs(fields).flatMap(([change, path]) => {
      const [, mode, blob] = /^:(100\d+) \1 (\w+) /.exec(change) ?? [];
      return blob ? [{ path, entry: `${mode} ${blob}\t${path}` }] : [];
    });
    if (!edited.length) return;
    await git.bytes(['checkout-index', '-z', '--stdin', `--prefix=${pristine}/`], {
      workTree: files,
      index: original,
      input: nulSeparated(edited.map(({ path }) => path)),
    });
    const untouched: string[] = [];
    for (const { path, entry } of edited) {
      if (await haveSameBytes(below(files, path), below(pristine, path))) untouched.push(entry);
    }
    if (untouched.length)
      await git.bytes(['update-index', '-z', '--index-info'], { index, input: nulSeparated(untouched) });
  } finally {
    rmSync(original, { force: true });
    if (existsSync(pristine)) await removeTree(pristine);
  }
}

async function haveSameBytes(one: Buffer, other: Buffer): Promise<boolean> {
  if ((await stat(one)).size !== (await stat(other)).size) return false;
  return (await readFile(one)).equals(await readFile(other));
}

export function nulSeparated(latin1Records: string[]): Buffer {
  return Buffer.from(latin1Records.map((record) => `${record}\0`).join(''), 'latin1');
}
