import { stemmer } from 'stemmer';

const MAX_TERM = 40;
const NAME = /[\p{L}\p{N}\p{M}_]+/gu;
/** `parseHTTPHeader2` is parse, HTTP, Header and 2. */
const PART = /\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|[\p{Lo}\p{Lm}\p{M}]+|\p{N}+/gu;
/** Scripts that are written without spaces. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const FILLER = new Set(
  `a about after all also an and any are as at be been before but by can could do does each for from had has have how i
  if in into is it its may me my no not of on one only or our please should so than that the their them then there these
  they this those to us was we were what when where which while who why will with would you your`.split(/\s+/),
);

export function namesIn(text: string): string[] {
  // Only accents: in other scripts a mark may be a vowel.
  return (
    text
      .normalize('NFD')
      .replace(/(?<=\p{sc=Latin}|\p{sc=Greek})\p{M}+/gu, '')
      .normalize()
      .match(NAME) ?? []
  );
}

/** What a name is found by: the stems of its parts and, if it has several, those joined. */
export function termsOfName(name: string): string[] {
  if (UNSPACED.test(name)) return (name.match(PART) ?? []).flatMap(unspacedTerms);
  if (name.length > 2 * MAX_TERM) return [];
  const parts = (name.match(PART) ?? []).map((part) => part.toLowerCase());
  // `useS3Bucket` has S3, and `sha256sum` has sha256.
  const numbered =
    parts.length > 2 ? parts.flatMap((part, at) => (at > 0 && /^\d/.test(part) ? parts[at - 1] + part : [])) : [];
  const words = parts.length > 1 ? [...parts, ...numbered, parts.join('')] : parts;
  return words.filter(isTelling).map(stemmer);
}

export function termsIn(text: string): string[] {
  return namesIn(text).flatMap(termsOfName);
}

/** The term of the name that these words would make: "spend cap" finds `spendCap` and `spend_cap`. */
export function joinedTerm(names: string[]): string[] {
  const word = names.join('').replaceAll('_', '').toLowerCase();
  return isTelling(word) ? [stemmer(word)] : [];
}

/** A shorter start of a word would match too much. */
export const MIN_PREFIX = 3;
const MIN_STEM = 5;
const MAX_SUFFIX = 6;

/** A word that was typed in part has no ending to strip, so it may be longer than its stem: `authenticat`, `authent`. */
export function shorterStems(term: string): string[] {
  const count = Math.max(0, Math.min(MAX_SUFFIX, term.length - MIN_STEM));
  return Array.from({ length: count }, (_, cut) => term.slice(0, -cut - 1));
}

function isTelling(word: string): boolean {
  return word.length > 1 && word.length <= MAX_TERM && !FILLER.has(word);
}

/** With no spaces to tell words by, each two neighbouring characters stand for one. */
function unspacedTerms(part: string): string[] {
  if (!UNSPACED.test(part)) return termsOfName(part);
  const characters = [...part];
  return characters.length === 1 ? characters : characters.slice(1).map((second, at) => characters[at] + second);
}
