import { rewriteHunks } from './hunks.js';

const IMPORT = new RegExp(
  [
    /^\s*(import|from \S+ import|(pub )?(use|mod)|using|package|#\s*include|require(_relative|_once)?|source)\s/,
    /^\s*(export\s.*|\}\s*)from\s*['"]/,
    /^[^(]*\brequire\([^()]*\)[\w.]*;?\s*$/,
    // In Go's list of imports.
    /^\t([\w.]+ )?"[\w.-]+\/[\w./-]+"\s*$/,
  ]
    .map(({ source }) => source)
    .join('|'),
);
const MODULE_PATH = /(\b(?:require|import|mock|patch)\w{0,20}\(\s{0,9}|\bfrom\s{0,9})(['"`])[^'"`]*\2/g;

const isImport = (line: string) => IMPORT.test(line);
const wordsOf = (text: string): string[] => text.match(/[\w-]+/g) ?? [];

/** The words with which a line loads modules. */
const namesLoadedBy = (line: string) => wordsOf(isImport(line) ? line : (line.match(MODULE_PATH) ?? []).join(' '));

export const loads = (source: string, name: string) =>
  source.split('\n').some((line) => line.includes(name) && namesLoadedBy(line).includes(name));

/** The names of the files and folders that a change takes away, and of those that it brings. */
export interface MovedModules {
  gone: Set<string>;
  arrived: Set<string>;
}

/** A test as the base has it, except that it follows the modules that have moved, and its own move. */
export function restoreTest(
  before: string,
  after: string,
  { gone, arrived }: MovedModules,
  { hasMoved = false } = {},
): string {
  const loadsAny = (names: Set<string>) => (line: string) => namesLoadedBy(line).some((name) => names.has(name));
  const isStale = (line: string) => loadsAny(gone)(line) || (hasMoved && /^package /.test(line));
  const withoutModules = (line: string) => line.replace(MODULE_PATH, '$1');
  const withoutDepth = (line: string) => line.replace(/(\.\.?\/)+|(?<=^\s{0,40}from )\.+/g, '');
  const hasStale = before.split('\n').some(isStale);
  if (!hasStale && !hasMoved) return before;

  return rewriteHunks(before, after, ({ removed, added }) => {
    const [byModules, byDepth] = [withoutModules, withoutDepth].map(
      (key) => new Map(added.map((line) => [key(line), line])),
    );
    const successorOf = (line: string) =>
      (isStale(line) ? byModules?.get(withoutModules(line)) : undefined) ??
      (hasMoved ? byDepth?.get(withoutDepth(line)) : undefined);
    const followed = removed.map((line) => successorOf(line) ?? line);
    if (removed.some((line) => isStale(line) && isImport(line) && successorOf(line) === undefined))
      return [...added.filter(isImport), ...followed.filter((line) => !isImport(line))];
    // Where imports are sorted, the new line can stand apart from the old one.
    const isResorted = (line: string) => hasStale && removed.length === 0 && isImport(line) && loadsAny(arrived)(line);
    return [...added.filter(isResorted), ...followed];
  });
}
