import { posix } from 'node:path';
import type { History } from '../../adapters/git/index.js';
import { declarationsIn } from './declarations.js';
import type { FileVersions, ReadVersions } from './file-versions.js';
import { loads } from './imports.js';
import { withoutInlineTests } from './inline-tests.js';
import { runnerRestore } from './runner-files.js';
import { doubtfulPart, isCode, isTestPath } from './test-paths.js';

const MAX_SEARCHES = 20;
const MAX_IMPORTERS = 200;

interface Search {
  history: History;
  readVersions: ReadVersions;
  base: string;
  change: string;
  /** The files that are known to hold tests or to run them. */
  checking: Set<string>;
}

/**
 * The files that are named like tests, as `src/test-mode.js` is, but that the code around them imports. Putting such a
 * file back would undo a part of the change itself.
 */
export async function findLookalikes(files: FileVersions[], search: Search): Promise<Set<string>> {
  const doubts = files.flatMap(({ path, before, after }) => {
    const part = doubtfulPart(path);
    const isTest = !part || search.checking.has(path) || declarationsIn(before ?? after ?? '').length > 0;
    // For a file of the base, only the base's imports count: the change could add one to shield a helper.
    return isTest ? [] : { path, part, side: before === null ? ('after' as const) : ('before' as const) };
  });
  const importers = new Map<string, string[]>();
  for (const { part, side } of doubts) {
    if (!importers.has(side + part) && importers.size < MAX_SEARCHES)
      importers.set(side + part, await importersOf(part, side, search));
  }

  const found = new Set<string>();
  const isSource = (path: string) => found.has(path) || !isTestPath(path);
  for (let known = -1; known < found.size; ) {
    known = found.size;
    for (const { path, part, side } of doubts) if (importers.get(side + part)?.some(isSource)) found.add(path);
  }
  return found;
}

async function importersOf(part: string, side: 'before' | 'after', search: Search): Promise<string[]> {
  const { history, readVersions, base, change, checking } = search;
  const name = posix.basename(part);
  const folder = /^(.*\/)?(src|lib|app|internal|pkg)(?=\/)/.exec(part)?.[0] ?? posix.dirname(part);
  const paths = (await history.filesHolding(side === 'before' ? base : change, name, folder)).filter(
    (path) => isCode(path) && !runnerRestore(path) && !checking.has(path) && (folder !== '.' || !path.includes('/')),
  );
  const files = await readVersions(paths.slice(0, MAX_IMPORTERS));
  return [...files.values()]
    .filter((file) => loads(withoutInlineTests(file.path, file[side] ?? ''), name))
    .map(({ path }) => path);
}
