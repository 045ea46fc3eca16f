import { setImmediate as nextTick } from 'node:timers/promises';
import type { History } from '../../adapters/git/index.js';
import type { Database } from '../../platform/database/index.js';
import { RULES_VERSION, readDocument } from './document.js';
import { addFiles, countFiles, type IndexedFile, removeFiles, storedFiles } from './files.js';
import type { IndexWriter } from './index-writer.js';
import { fileSelector, searchableText, type TreeFile } from './selection.js';

/** What one git process reads, and so what is in memory at once. */
const READ = { files: 1000, bytes: 4 * 1024 * 1024 };
/** What one transaction writes. SQLite works on the event loop, so this bounds the wait of everything else. */
const WRITE = { files: 100, bytes: 128 * 1024 };

const MAX_FEW_CHANGES = 200;

export interface Pass {
  db: Database;
  writer: IndexWriter;
  signal: AbortSignal;
}

const versionOf = ({ blob }: TreeFile) => `${RULES_VERSION}:${blob}`;

/** An index that a pass has finished. */
export interface Finished {
  commit: string;
  skipped: number;
}

/**
 * Makes the index that of this commit, and gives the number of files left out. It compares contents, so it reads only
 * what differs after a push, a forced push, a change of default branch or a pass that was cut short.
 */
export async function updateIndex(
  pass: Pass,
  history: History,
  commit: string,
  last: Finished | null,
): Promise<number> {
  const { db, writer } = pass;
  const few = last && (await fewChanges(history, last.commit, commit));
  const tree = few?.files ?? (await history.listFiles(commit));
  const others = few ? last.skipped + (await countFiles(db, writer.indexId)) - few.filesBefore : 0;
  const wanted = new Map(tree.filter(await fileSelector(history, commit)).map((file) => [file.path, file]));
  const stored = new Map((await storedFiles(db, writer.indexId, few?.paths)).map((file) => [file.path, file]));
  await nextTick();
  await dropFiles(
    pass,
    [...stored.values()].filter(({ path }) => !wanted.has(path)),
  );

  const changed = [...wanted.values()].filter((file) => stored.get(file.path)?.version !== versionOf(file));
  for (const group of batches(changed, READ)) {
    const contents = await history.readBlobs(group.map(({ blob }) => blob));
    for (const batch of batches(group, WRITE)) {
      const files: IndexedFile[] = [];
      for (const file of batch) files.push(await readFile(pass, file, contents));
      const replaced = batch.flatMap(({ path }) => stored.get(path)?.id ?? []);
      await writer.guarded(async (trx) => {
        await removeFiles(trx, replaced);
        await addFiles(trx, writer.indexId, files);
      });
    }
  }
  return others + tree.length - (await countFiles(db, writer.indexId));
}

/**
 * After most pushes only a few paths need comparing. Listing a large repository would slow the task that starts as the
 * last one ends. Null when all must be compared.
 */
async function fewChanges(history: History, from: string, to: string) {
  // After a forced push, the mirror may no longer have the old commit.
  const paths = (await history.changes(from, to).catch(() => [])).map(({ path }) => path);
  // A name that is not UTF-8 cannot be handed back to git.
  const needsAll = (path: string) => path === '.gitattributes' || path.includes('\ufffd');
  if (paths.length === 0 || paths.length > MAX_FEW_CHANGES || paths.some(needsAll)) return null;
  const [before, files] = await Promise.all([history.listFiles(from, paths), history.listFiles(to, paths)]);
  return { paths, files, filesBefore: before.length };
}

export async function dropFiles({ writer, signal }: Pass, files: { id: number }[]): Promise<void> {
  for (let start = 0; start < files.length; start += WRITE.files) {
    await nextTick(undefined, { signal });
    const ids = files.slice(start, start + WRITE.files).map(({ id }) => id);
    await writer.guarded((trx) => removeFiles(trx, ids));
  }
}

async function readFile({ signal }: Pass, file: TreeFile, contents: Map<string, Buffer>): Promise<IndexedFile> {
  await nextTick(undefined, { signal });
  const content = contents.get(file.blob);
  const text = content ? searchableText(content) : null;
  return { path: file.path, version: versionOf(file), document: text === null ? null : readDocument(file.path, text) };
}

function* batches(files: TreeFile[], limit: { files: number; bytes: number }): Generator<TreeFile[]> {
  let batch: TreeFile[] = [];
  let bytes = 0;
  for (const file of files) {
    batch.push(file);
    bytes += file.size;
    if (batch.length < limit.files && bytes < limit.bytes) continue;
    yield batch;
    batch = [];
    bytes = 0;
  }
  if (batch.length > 0) yield batch;
}
