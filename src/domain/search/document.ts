import { posix } from 'node:path';
import { declaredNames } from './symbols.js';
import { joinedTerm, namesIn, termsIn, termsOfName } from './words.js';

/** Raise it when a file's terms or weights change, or which files are skipped: every index is then read again. */
export const RULES_VERSION = 3;
/** A term's weight in a file is a whole number from 1 to this. */
export const TOP_WEIGHT = 12;

/** Keeps a file within PostgreSQL's limit of 1 MB for a tsvector. */
const MAX_TERMS = 5000;
/** How many uses in the text of a typical file one use elsewhere is worth. */
const WORTH = { fileName: 24, folder: 8, symbol: 2 };
/** BM25's k1 and b. The typical length is fixed, so that one file's change never touches another's weights. */
const SATURATION = 5;
const LENGTH_EFFECT = 0.5;
const TYPICAL_NAMES = 500;

export interface Document {
  symbols: string[];
  weights: [term: string, weight: number][];
}

/** Weighs each term of a file by BM25F, over its path, symbols and text. */
export function readDocument(path: string, text: string): Document {
  const uses = new Map<string, number>();
  const count = (terms: string[], worth: number) => {
    for (const term of terms) uses.set(term, (uses.get(term) ?? 0) + worth);
  };
  const { dir, name, base } = posix.parse(path);
  const symbols = declaredNames(text);
  count([...new Set([...termsIn(name), ...joinedTerm(namesIn(name)), ...joinedTerm(namesIn(base))])], WORTH.fileName);
  count(termsIn(dir), WORTH.folder);
  count([...new Set(symbols.flatMap(termsOfName))], WORTH.symbol);

  const names = namesIn(text);
  const dilution = 1 - LENGTH_EFFECT + (LENGTH_EFFECT * names.length) / TYPICAL_NAMES;
  for (const [each, times] of tally(names)) count(termsOfName(each), times / dilution);

  const weights = [...uses].map(([term, times]): [string, number] => [
    term,
    Math.max(1, Math.round((TOP_WEIGHT * times) / (times + SATURATION))),
  ]);
  return { symbols, weights: weights.sort((one, other) => other[1] - one[1]).slice(0, MAX_TERMS) };
}

function tally(names: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}
