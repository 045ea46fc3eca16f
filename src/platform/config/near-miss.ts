import { closest, distance } from 'fastest-levenshtein';
import { PullwrightError } from '../../contract/index.js';
import type { Environment } from './environment.js';

/** A misspelt name would be ignored without a word, and the limit or key that it was meant to set would not hold. */
export function refuseNearMisses({ envFile, raw }: Environment, known: string[]): void {
  // The process's variables are mostly other programs'. But Compose passes its `.env` that way, so caps are checked there too.
  const spendCaps = known.filter((name) => name.endsWith('_USD'));
  for (const name of Object.keys(raw)) {
    const isInFile = envFile.names.includes(name);
    const meant = !known.includes(name) && meantName(name, isInFile ? known : spendCaps);
    if (!meant) continue;
    throw new PullwrightError(
      'invalid_config',
      `${isInFile ? envFile.path : 'The environment'} sets ${name}, which Pullwright does not read; rename it to ${meant}, or remove it.`,
    );
  }
}

export function meantName(written: string, known: string[]): string | undefined {
  const words = wordsOf(written);
  const near = known.filter((name) => isNearMiss(words, wordsOf(name)));
  return near.length > 0 ? closest(written.toUpperCase(), near) : undefined;
}

function wordsOf(name: string): string[] {
  const words = name.toUpperCase().split(/[_.-]+/);
  return words.filter((word, index) => word && !(index === 0 && ['PROPR', 'PULLWRIGHT'].includes(word)));
}

const sorted = (parts: Iterable<string>) => [...parts].sort().join();

function isNearMiss(written: string[], known: string[]): boolean {
  const [text, name] = [written.join(''), known.join('')];
  if (text === name || sorted(written) === sorted(known)) return true;
  // OPENAI_API_KEY_2 is a second key, for `agent add --env`.
  if (/\d$/.test(text) || written.length < 2 || known.length < 2) return false;
  return lacksOneWord(written, known) || (isTypo(text, name) && !namesAnotherProduct(written[0], known[0]));
}

/** Without its first word, a short name such as API_KEY is anyone's. */
function lacksOneWord(written: string[], known: string[]): boolean {
  return known.some((_, gap) => (gap > 0 || written.length > 2) && known.toSpliced(gap, 1).join() === written.join());
}

function isTypo(text: string, name: string): boolean {
  const edits = distance(text, name);
  return edits === 1 || (edits === 2 && (name.length >= 14 || sorted(text) === sorted(name)));
}

/** As GL_TOKEN beside GH_TOKEN, or GOOGLE_OAUTH_CLIENT_ID beside GITEA_OAUTH_CLIENT_ID. */
function namesAnotherProduct(written = '', known = ''): boolean {
  return sorted(written) !== sorted(known) && (known.length < 4 || distance(written, known) > 1);
}
