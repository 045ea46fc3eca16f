import { createHash } from 'node:crypto';
import { PullwrightError } from '../../contract/index.js';

// biome-ignore lint/suspicious/noControlCharactersInRegex: git forbids them in names
const FORBIDDEN_IN_BRANCH = /[\x00-\x20\x7f~^:?*[\\]|\.\.|@\{|^-|\.$|^(HEAD|@)$/;

/** The rules of `git check-ref-format --branch`, and no lone `@`, which git reads as HEAD. */
export function isValidBranchName(name: string): boolean {
  const isValidPart = (part: string) => part !== '' && !part.startsWith('.') && !part.endsWith('.lock');
  return !FORBIDDEN_IN_BRANCH.test(name) && name.split('/').every(isValidPart);
}

export function branchRef(name: string): string {
  if (isValidBranchName(name)) return `refs/heads/${name}`;
  throw new PullwrightError('invalid_input', `${JSON.stringify(name)} is not a valid branch name; choose another.`);
}

/** Keeps anything that git could take for an option or an expression out of its arguments. */
export function objectId(text: string): string {
  if (/^[0-9a-f]{40}$/.test(text)) return text;
  throw new PullwrightError('invalid_input', `${JSON.stringify(text)} is not a git object id; give all 40 digits.`);
}

/** A name for any text that is safe as a file or a ref. */
export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 24);
}
