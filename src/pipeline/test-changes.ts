import type { FileChange, History } from '../git/index.js';
import { hasCode } from '../model/index.js';

const LARGEST_TEST_FILE = 1024 * 1024;
const MOST_FILES_READ = 200;
const MOST_DELETED_TESTS = 100;

const testFolder = /(^|\/)(tests?|specs?|__tests__|testdata|e2e)\//i;
const testFile = /(^|\/)(test[_-][^/]+|tests?\.\w+|[^/]+[._-](test|spec)s?\.\w+|[^/]+(Tests?|Spec)\.\w+)$/;
const testDeclarations = [
  /\b(?:it|test|specify|scenario)[ (]\s{0,40}(['"`])(?<name>[^\n]{1,200}?)\1/g,
  /\b(?:def|func|fn|void|fun|function) (?<name>[tT]est\w{1,200})/g,
  /(?:@Test|#\[test\]|\[Fact\]|\[Test\])\s{1,40}(?:\w{1,20} ){1,4}(?<name>\w{1,200})\(/g,
];

export const isTestPath = (path: string) => testFolder.test(path) || testFile.test(path);

export function testNames(source: string): string[] {
  return testDeclarations.flatMap((pattern) =>
    [...source.matchAll(pattern)].flatMap((match) => match.groups?.name ?? []),
  );
}

export interface TestChanges {
  /** Every test file that differs. */
  paths: string[];
  addsOrEdits: boolean;
  /** Deleted files, and `file: name` for tests that are gone from a file that stays. One that only moved is not named. */
  deleted: string[];
}

export async function testChanges(history: History, from: string, to: string): Promise<TestChanges> {
  const changes = (await history.changes(from, to)).filter((change) => isTestPath(change.path));
  const files: (FileChange & { before: string[]; after: string[] })[] = [];
  for (const [index, change] of changes.entries()) {
    const read = (revision: string) => (index < MOST_FILES_READ ? namesIn(history, revision, change.path) : []);
    const before = change.status === 'added' ? [] : await read(from);
    files.push({ ...change, before, after: change.status === 'deleted' ? [] : await read(to) });
  }
  const deleted = files.flatMap(({ path, status, before, after }) => {
    const kept = new Set([
      ...after,
      ...files.flatMap((other) => other.after.filter((name) => !other.before.includes(name))),
    ]);
    const gone = [...new Set(before)].filter((name) => !kept.has(name));
    if (status !== 'deleted') return gone.map((name) => `${path}: ${name}`);
    return before.length > 0 && gone.length === 0 ? [] : [path];
  });
  return {
    paths: changes.map(({ path }) => path),
    addsOrEdits: changes.some(({ status }) => status !== 'deleted'),
    deleted: deleted.slice(0, MOST_DELETED_TESTS),
  };
}

async function namesIn(history: History, revision: string, path: string): Promise<string[]> {
  try {
    return testNames((await history.readFile(revision, path, LARGEST_TEST_FILE))?.toString() ?? '');
  } catch (error) {
    if (hasCode(error, 'too_large')) return [];
    throw error;
  }
}
