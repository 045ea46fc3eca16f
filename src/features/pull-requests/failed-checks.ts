import { stripVTControlCharacters } from 'node:util';
import type { Check, PullRequests } from '../../adapters/forges/index.js';
import { isTransient } from '../../contract/index.js';
import { cut, fenced, paragraphs } from '../../platform/markdown/index.js';

const MAX_CHECKS = 5;
const LOG_BYTES = 16_000;

/** The forge's failed checks. Our own proof is left out: it has had its repair rounds. */
export async function failedChecks(pullRequests: PullRequests, commit: string): Promise<Check[]> {
  const checks = await pullRequests.checks(commit);
  return checks.filter(({ state, name }) => state === 'failure' && !name.startsWith('pullwright/'));
}

/** For a prompt: each failed check with the end of its log. */
export async function failedChecksText(pullRequests: PullRequests, commit: string): Promise<string> {
  const texts = [];
  for (const check of (await failedChecks(pullRequests, commit)).slice(0, MAX_CHECKS)) {
    const log = await pullRequests.checkLog(check, LOG_BYTES).catch((error) => {
      if (isTransient(error)) throw error;
      return null;
    });
    const end = log ? `The end of its log:\n${stripVTControlCharacters(log)}` : 'The forge has no log of it.';
    texts.push(fenced(paragraphs(cut(check.name, 200), cut(check.description, 2000), end)));
  }
  return paragraphs(...texts);
}
