import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { removeTree, writeFiles, writeGitDirectory } from '../files.js';
import type { GitHistory } from '../history.js';
import type { Slot } from '../slot.js';
import { nulTerminated, stageEntries } from '../tracking.js';

export const MAX_POINTER_BYTES = 1024;
const POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d{1,15})\r?\n$/;

export interface LfsObject {
  oid: string;
  size: number;
}

export type Pointer = LfsObject & { path: string; blob: string };

export async function identify(content: AsyncIterable<Buffer>): Promise<LfsObject> {
  const hash = createHash('sha256');
  let size = 0;
  for await (const chunk of content) {
    hash.update(chunk);
    size += chunk.length;
  }
  return { oid: hash.digest('hex'), size };
}

export async function pointersAmong(
  history: GitHistory,
  files: { path: string; blob: string; size: number }[],
): Promise<Pointer[]> {
  const small = files.filter(({ size }) => size < MAX_POINTER_BYTES);
  if (small.length === 0) return [];
  const contents = await history.readBlobs(small.map(({ blob }) => blob));
  return small.flatMap(({ path, blob }) => {
    const [, oid, size] = POINTER.exec(String(contents.get(blob))) ?? [];
    return oid ? { path, blob, oid, size: Number(size) } : [];
  });
}

/** The files of `revision` that its attributes give to LFS, and that no parent has like that. */
export async function changedLfsFiles(slot: Slot, history: GitHistory, parents: string[], revision: string) {
  let paths: string[] | undefined;
  for (const parent of parents) {
    const changes = (await history.changes(parent, revision)).filter(({ status }) => status !== 'deleted');
    const changed = new Set(changes.map(({ path }) => path));
    paths = (paths ?? [...changed]).filter((path) => changed.has(path));
  }
  if (!paths?.length || !(await mentionsLfs(slot, revision, paths))) return [];
  const inLfs = await withLfsFilter(slot, revision, paths);
  return (await history.listFiles(revision)).filter(({ path, mode }) => inLfs.has(path) && mode.startsWith('100'));
}

/** Spares the repositories without LFS all the rest. */
async function mentionsLfs({ git }: Slot, revision: string, paths: string[]): Promise<boolean> {
  const names = new Set<string>();
  for (const path of paths) {
    for (let folder = path; folder !== '.'; ) {
      folder = posix.dirname(folder);
      names.add(`${revision}:${posix.join(folder, '.gitattributes')}\n`);
    }
  }
  const input = [...names].filter((name) => !name.slice(0, -1).includes('\n')).join('');
  return (await git.bytes(['cat-file', '--batch'], { input })).includes('filter=lfs');
}

/** In a git directory of its own, since the slot's switches every filter off. Asking runs none. */
async function withLfsFilter(slot: Slot, revision: string, paths: string[]): Promise<Set<string>> {
  const git = slot.git.at(slot.temporary());
  try {
    writeGitDirectory(git.gitDir, slot.objects);
    writeFiles(git.gitDir, { 'info/attributes': '' });
    await git.bytes(['read-tree', revision]);
    const fields = await git.records(['check-attr', '--cached', '-z', '--stdin', 'filter'], {
      input: nulTerminated(paths),
    });
    return new Set(fields.filter((_, position) => position % 3 === 0 && fields[position + 2] === 'lfs'));
  } finally {
    await removeTree(git.gitDir);
  }
}

/** What git's clean filter would make of `tree`. `stored` has each replaced file, with the blob of its content. */
export async function withPointers(slot: Slot, history: GitHistory, parents: string[], tree: string) {
  const { git } = slot;
  const files = await changedLfsFiles(slot, history, parents, tree);
  const already = new Set((await pointersAmong(history, files)).map(({ path }) => path));
  const stored: Pointer[] = [];
  const entries: string[] = [];
  for (const { path, blob, mode } of files.filter(({ path, size }) => size > 0 && !already.has(path))) {
    const { oid, size } = await identify(git.chunks(['cat-file', 'blob', blob]));
    const input = `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${size}\n`;
    entries.push(`${mode} ${await git.text(['hash-object', '-w', '--stdin'], { input })}\t${path}`);
    stored.push({ path, blob, oid, size });
  }
  if (entries.length === 0) return { tree, stored };
  const index = slot.temporary();
  await git.bytes(['read-tree', tree], { index });
  await stageEntries(git, index, entries);
  return { tree: await git.text(['write-tree'], { index }), stored };
}
