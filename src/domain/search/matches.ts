import { MIN_PREFIX, shorterStems, termsIn } from './words.js';

const MAX_LINES = 3;
const MAX_LINE_LENGTH = 300;

/** The lines that share the most with a query, in their order in the file. */
export function matchingLines(text: string, query: string): { number: number; text: string }[] {
  const wanted = [...new Set(termsIn(query))];
  const lines = text.split('\n').map((line, at) => {
    const terms = termsIn(line);
    const shared = wanted.filter((term) => terms.some((found) => found === term || isPartOf(term, found))).length;
    return { number: at + 1, text: line.trim().slice(0, MAX_LINE_LENGTH), shared };
  });
  return lines
    .filter(({ shared }) => shared > 0)
    .sort((one, other) => other.shared - one.shared)
    .slice(0, MAX_LINES)
    .sort((one, other) => one.number - other.number);
}

const isPartOf = (typed: string, found: string) =>
  (typed.length >= MIN_PREFIX && found.startsWith(typed)) || shorterStems(typed).includes(found);
