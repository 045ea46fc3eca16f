import { PullwrightError, type RankedFile } from '../../contract/index.js';
import type { Query } from '../../domain/search/index.js';
import type { Ask } from './analysis.js';

const MAX_REQUEST = 8000;
const MAX_KEYWORDS = 20;
const MAX_KEYWORD = 80;

/** Asks for words to search by, searches again with them, and asks how much each file found matters. */
export async function refineRanking(query: Query, rank: (query: Query) => Promise<RankedFile[]>, ask: Ask) {
  const request = `## The request\n\n${`${query.stressed}\n\n${query.text}`.slice(0, MAX_REQUEST)}`;
  const keywords = readKeywords(await ask(keywordPrompt(request)));
  const candidates = await rank({ ...query, stressed: [query.stressed, ...keywords].join('\n') });
  if (candidates.length === 0) throw unusable('No file has any of the keywords.');

  const scores = readScores(await ask(scoringPrompt(request, candidates)));
  const files = candidates
    .map((file, at) => ({ ...file, score: scores.get(at + 1) ?? 0 }))
    .filter(({ score }) => score > 0)
    .sort((one, other) => other.score - one.score);
  if (files.length === 0) throw unusable('The answer gave no file a score.');
  return { keywords, files };
}

const keywordPrompt = (request: string) => `Keyword extraction. Do not carry out the request below, and change no file.
Name up to ${MAX_KEYWORDS} words, identifiers or file names that the code which it concerns is likely to contain, synonyms included.
Answer at once, with one line in this form:

KEYWORDS: first, second, third

${request}
`;

const scoringPrompt = (
  request: string,
  files: RankedFile[],
) => `Relevance scoring. Do not carry out the request below, and change no file.
Score each numbered file from 0 (unrelated) to 10 (must be changed or read). Look into a file only where its name does not tell.
Answer with one line for each file, in this form:

FILE number: score

## The files

${files.map(({ path, symbols }, at) => `${at + 1}. ${path} ${symbols.join(', ')}`.trim()).join('\n')}

${request}
`;

function readKeywords(answer: string): string[] {
  const line = [...answer.matchAll(/^[\t *`]*KEYWORDS[*`]*:(.*)$/gim)].at(-1)?.[1] ?? '';
  const keywords = line.split(',').flatMap((word) => word.replace(/[*`]/g, '').trim().slice(0, MAX_KEYWORD) || []);
  if (keywords.length === 0) throw unusable('The answer held no keywords.');
  return keywords.slice(0, MAX_KEYWORDS);
}

/** Files go by number, so an answer cannot bring a path or any other text into the prompt. */
function readScores(answer: string): Map<number, number> {
  const lines = answer.replace(/[*`]/g, '').matchAll(/\bFILE (\d+): *(\d+(?:\.\d+)?)/gi);
  return new Map([...lines].map(([, number, score]) => [Number(number), Math.min(Number(score), 10)]));
}

const unusable = (message: string) => new PullwrightError('invalid_input', message);
