import { isUtf8 } from 'node:buffer';
import { parse } from 'dotenv';
import { PullwrightError } from '../../contract/index.js';

const ASSIGNED = /^(?:export\s+)?[\w.-]+(?:\s*=|:\s)(.*)$/s;
const UNTIL_CLOSING_QUOTE: Record<string, RegExp> = {
  '"': /(?<!\\)"|"\s*$/,
  "'": /'/,
  '`': /`/,
};

/** dotenv's format. What dotenv would drop or cut without a word is refused: it may be a key, or a spend cap. */
export function parseEnvFile(bytes: Buffer, path: string, code: 'invalid_config' | 'invalid_input') {
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw new PullwrightError(code, `${path} is not UTF-8 text; save it as UTF-8.`);
  }
  const text = new TextDecoder().decode(bytes);
  const fault = findFault(text.split(/\r\n?|\n/));
  // The line is not quoted, since it may hold a secret.
  if (fault) throw new PullwrightError(code, `Line ${fault.line} of ${path} ${fault.problem}.`);
  return parse(text);
}

function findFault(lines: string[]): { line: number; problem: string } | null {
  let open: { line: number; closing: RegExp } | null = null;
  for (const [index, written] of lines.entries()) {
    const [line, text] = [index + 1, written.trim()];
    if (open) {
      if (open.closing.test(text)) open = null;
      continue;
    }
    if (text === '' || text.startsWith('#')) continue;
    const value = ASSIGNED.exec(text)?.[1];
    if (value === undefined) return { line, problem: 'sets no variable; write NAME=value, or start a comment with #' };
    const closing = UNTIL_CLOSING_QUOTE[value.trimStart().charAt(0)];
    if (closing && !closing.test(value.trimStart().slice(1))) open = { line, closing };
    if (!closing && /^(?:[^#]*[^#\s])?#/.test(value)) {
      return { line, problem: 'has a # that would cut its value; quote the value, or put a space before a comment' };
    }
  }
  return open && { line: open.line, problem: 'opens a quote that is never closed; close it' };
}
