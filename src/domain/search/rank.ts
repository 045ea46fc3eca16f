import { setImmediate as nextTick } from 'node:timers/promises';
import type { RankedFile } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import { TOP_WEIGHT } from './document.js';
import { countFiles } from './files.js';
import { findPostings } from './postings.js';
import type { Query } from './types.js';
import { joinedTerm, MIN_PREFIX, namesIn, shorterStems, termsIn, termsOfName } from './words.js';

const MAX_QUERY = 20_000;
const MAX_TERMS = 200;
const MAX_PARTIAL_TERMS = 10;
const STRESS = 2;
const SHOWN_SYMBOLS = 5;

export async function rankFiles(db: Database, indexId: number, query: Query, limit: number): Promise<RankedFile[]> {
  const terms = queryTerms(query);
  const scores = await scoreFiles(
    db,
    indexId,
    terms,
    new Set(query.isTyped ? termsIn(query.text).slice(0, MAX_PARTIAL_TERMS) : []),
  );
  const best = [...scores].sort(([oneId, one], [otherId, other]) => other - one || oneId - otherId).slice(0, limit);
  if (best.length === 0) return [];
  const ids = best.map(([id]) => id);
  const files = await db.selectFrom('search_files').select(['id', 'path', 'symbols']).where('id', 'in', ids).execute();
  return best.flatMap(([id, score]) => {
    // It is gone if a pass has replaced it meanwhile.
    const file = files.find((each) => each.id === id);
    return file
      ? { path: file.path, score: Number(score.toFixed(2)), symbols: tellingSymbols(file.symbols, terms) }
      : [];
  });
}

/** Each term with its weight: the stressed ones, and then as many of the first others as there is room for. */
function queryTerms({ text, stressed = '' }: Query): Map<string, number> {
  const terms = new Map<string, number>();
  for (const [source, weight] of [[stressed, STRESS] as const, [text, 1] as const]) {
    const names = namesIn(source.slice(0, MAX_QUERY));
    const found = names.flatMap((name, at) => [...termsOfName(name), ...joinedTerm(names.slice(at, at + 2))]);
    for (const term of found) if (!terms.has(term) && terms.size < MAX_TERMS) terms.set(term, weight);
  }
  return terms;
}

/** BM25: a term counts by its weight in the file, and by how few of the repository's files have it. */
async function scoreFiles(
  db: Database,
  indexId: number,
  terms: Map<string, number>,
  typed: Set<string>,
): Promise<Map<number, number>> {
  const total = await countFiles(db, indexId);
  const scores = new Map<number, number>();
  for (const [term, stress] of terms) {
    const exact = await findPostings(db, indexId, term);
    const postings = [...exact, ...(typed.has(term) ? await partialPostings(db, indexId, term, exact) : [])];
    const holders = postings.reduce((sum, { fileIds }) => sum + fileIds.length, 0);
    const rarity = Math.log(1 + (Math.max(total - holders, 0) + 0.5) / (holders + 0.5));
    for (const { weight, fileIds } of postings) {
      for (const id of fileIds) scores.set(id, (scores.get(id) ?? 0) + (stress * rarity * weight) / TOP_WEIGHT);
    }
    // SQLite answers without ever yielding.
    await nextTick();
  }
  return scores;
}

/** The other files, in which a longer word starts so, or else a shorter stem fits. They count for half. */
async function partialPostings(
  db: Database,
  indexId: number,
  term: string,
  exact: Awaited<ReturnType<typeof findPostings>>,
) {
  let postings = term.length >= MIN_PREFIX ? await findPostings(db, indexId, term, true) : exact;
  for (const stem of shorterStems(term)) if (postings.length === 0) postings = await findPostings(db, indexId, stem);
  const counted = new Set(exact.flatMap(({ fileIds }) => fileIds));
  return postings.toReversed().map(({ weight, fileIds }) => ({
    weight: weight / 2,
    fileIds: fileIds.filter((id) => !counted.has(id) && counted.add(id)),
  }));
}

function tellingSymbols(symbols: string, terms: Map<string, number>): string[] {
  return symbols
    .split(' ')
    .map((name) => ({ name, shared: termsOfName(name).filter((term) => terms.has(term)).length }))
    .filter(({ shared }) => shared > 0)
    .sort((one, other) => other.shared - one.shared)
    .slice(0, SHOWN_SYMBOLS)
    .map(({ name }) => name);
}
