import type { History } from '../../adapters/git/index.js';
import { splitAnswer } from '../../contract/index.js';
import { cut, paragraphs, plainLine, plainText, withoutInvisibles } from '../../platform/markdown/index.js';

const EXAMPLES = 12;
const SUBJECT_LIMIT = 100;
/** Forges take 255 characters, and Gitea marks a draft with a prefix. */
export const TITLE_LIMIT = 240;
const BODY_LIMIT = 4000;

/** An agent cannot speak for a person, nor switch the forge's checks off. */
const FORBIDDEN_TRAILER = /^\s*(?:[a-z-]+-by|skip-checks)\s*:/i;

export interface Proposal {
  title: string | null;
  commitMessage: string | null;
  /** A follow-up's description of the whole pull request; empty without one. */
  pullSummary: string;
  /** The answer without those. */
  summary: string;
}

/** The part of a prompt that asks for a commit message and, with `title`, for a pull request's title. */
export async function askForProposal(history: History, baseCommit: string, { title = false } = {}): Promise<string> {
  const subjects = (await history.log(baseCommit, EXAMPLES * 3))
    .filter(({ parents }) => parents.length < 2)
    .slice(0, EXAMPLES)
    .map(({ message }) => `- ${cut(withoutInvisibles(message).trim().split('\n')[0] ?? '', SUBJECT_LIMIT)}`);
  return paragraphs(
    title ? '## Commit message and title' : '## Commit message',
    'If you change files, end your final message with a commit message for the whole change. Start it on a new ' +
      'line with <commit-message> and end it with </commit-message>.' +
      (title ? " After it give the pull request's title, on a new line between <pr-title> and </pr-title>." : ''),
    "Follow the repository's style and any rules that it states. Leave out issue numbers and sign-offs.",
    subjects.length > 0 && `Its latest commits:\n\n${subjects.join('\n')}`,
  );
}

/** Never fails: what is missing is null. Title and message mention nobody, close nothing and skip no checks. */
export function readProposal(answer: string | null): Proposal {
  const { title, commitMessage, pullSummary, summary } = splitAnswer(withoutInvisibles(answer ?? ''));
  return {
    title: plainLine(title, TITLE_LIMIT) || null,
    commitMessage: harmlessMessage(commitMessage),
    pullSummary,
    summary,
  };
}

function harmlessMessage(text: string): string | null {
  const [first = '', ...others] = cut(text.trim(), BODY_LIMIT)
    .split('\n')
    .filter((line) => !FORBIDDEN_TRAILER.test(line));
  const subject = plainLine(first, SUBJECT_LIMIT);
  return subject
    ? paragraphs(
        subject,
        plainText(others.join('\n'))
          .replace(/^\s*\n/, '')
          .trimEnd(),
      )
    : null;
}
