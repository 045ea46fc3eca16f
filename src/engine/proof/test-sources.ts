import { type Declaration, declarationsIn } from './declarations.js';
import type { FileVersions } from './file-versions.js';

/** What the changed test files say of their tests. */
export interface TestSources {
  before: Set<string>;
  after: Set<string>;
  /** Those of `after` whose tests are new or have another body. */
  written: Set<string>;
  /** The same, by file. */
  writtenIn: Map<string, string[]>;
  /** From a title that is gone to the new one that holds all of its body. */
  renamed: Map<string, string>;
  /** `path: title` for a test that is gone, and the path alone for a whole file. */
  deleted: string[];
}

/** Bounds the search for renamed tests, which compares each lost test with each new one. */
const MAX_RENAME_CANDIDATES = 1000;

export function readTestSources(files: FileVersions[]): TestSources {
  const parsed = files.map((file) => ({
    ...file,
    old: declarationsIn(file.before ?? ''),
    now: declarationsIn(file.after ?? ''),
  }));
  const lostIn = new Map(parsed.map((file) => [file, surplus(file.old, file.now)]));
  const gained = parsed.flatMap((file) => surplus(file.now, file.old));
  const allLost = [...lostIn.values()].flat();
  const lost = surplus(allLost, gained);
  const renames = findRenames(lost, surplus(gained, allLost));
  const gone = new Set(lost.filter((test) => !renames.has(test)));
  const addedTexts = new Set(files.flatMap(({ before, after }) => (before === null ? [after] : [])));

  const deleted = parsed.flatMap((file) => {
    const tests = (lostIn.get(file) ?? []).filter((test) => gone.has(test));
    if (file.after !== null) return tests.map(({ title }) => `${file.path}: ${title}`);
    const wasMoved = file.old.length > 0 ? tests.length === 0 : addedTexts.has(file.before);
    return wasMoved ? [] : [file.path];
  });
  const textOf = ({ title, body }: Declaration) => `${title}\0${body.join('')}`;
  const oldTexts = new Set(parsed.flatMap(({ old }) => old.map(textOf)));
  const writtenIn = new Map(
    parsed
      .map(({ path, now }) => [path, now.flatMap((test) => (oldTexts.has(textOf(test)) ? [] : test.title))] as const)
      .filter(([, titles]) => titles.length > 0),
  );
  return {
    before: new Set(parsed.flatMap(({ old }) => old.map(({ title }) => title))),
    after: new Set(parsed.flatMap(({ now }) => now.map(({ title }) => title))),
    written: new Set([...writtenIn.values()].flat()),
    writtenIn,
    renamed: new Map([...renames].map(([old, now]) => [old.title, now.title])),
    deleted,
  };
}

/** Those of `tests` whose titles `others` lacks, or has less often. */
function surplus(tests: Declaration[], others: Declaration[]): Declaration[] {
  const counts = new Map<string, number>();
  for (const { title } of others) counts.set(title, (counts.get(title) ?? 0) + 1);
  return tests.filter(({ title }) => {
    const count = counts.get(title) ?? 0;
    counts.set(title, count - 1);
    return count <= 0;
  });
}

function findRenames(lost: Declaration[], gained: Declaration[]): Map<Declaration, Declaration> {
  const candidates = new Map(gained.slice(0, MAX_RENAME_CANDIDATES).map((test) => [test, test.body.join('')]));
  const renames = new Map<Declaration, Declaration>();
  for (const old of lost.slice(0, MAX_RENAME_CANDIDATES)) {
    for (const [test, body] of candidates) {
      if (!old.body.every((line) => body.includes(line))) continue;
      renames.set(old, test);
      candidates.delete(test);
      break;
    }
  }
  // A test that was split lives on in several.
  const together = [...candidates.values()].join('\n');
  for (const old of lost.slice(0, MAX_RENAME_CANDIDATES)) {
    if (renames.has(old) || !old.body.every((line) => together.includes(line))) continue;
    const [part] = [...candidates].find(([, body]) => old.body.some((line) => body.includes(line))) ?? [];
    if (!part) continue;
    renames.set(old, part);
    candidates.delete(part);
  }
  return renames;
}
