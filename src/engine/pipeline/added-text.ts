import type { History } from '../../adapters/git/index.js';
import { hasCode } from '../../contract/index.js';
import { type AddedLine, hiddenTexts, MAX_UNPACKED_BYTES } from '../../platform/secrets/index.js';

type Reader = Pick<History, 'addedLines' | 'changes' | 'readFile'>;

/** All the text that `revision` adds to its parents: lines, the names of new files, and what archives hold. */
export async function* addedText(history: Reader, parents: string[], revision: string): AsyncGenerator<AddedLine> {
  const binaries = new Set<string>();
  for await (const added of history.addedLines(parents, revision)) {
    if (added.text.includes('\0')) binaries.add(added.path);
    yield added;
  }
  for (const path of binaries) {
    const old = new Set<string>();
    for (const parent of parents) for (const text of await hiddenLines(history, parent, path)) old.add(text);
    for (const [index, text] of (await hiddenLines(history, revision, path)).entries()) {
      if (!old.has(text)) yield { path, line: index + 1, text };
    }
  }
  for (const { path, status } of parents[0] ? await history.changes(parents[0], revision) : []) {
    if (status === 'added') yield { path, line: 1, text: path };
  }
}

async function hiddenLines(history: Reader, revision: string, path: string): Promise<string[]> {
  const content = await history.readFile(revision, path, MAX_UNPACKED_BYTES).catch((error: unknown) => {
    if (hasCode(error, 'too_large')) return null;
    throw error;
  });
  return content ? (await hiddenTexts(content)).flatMap((text) => text.split('\n')) : [];
}
