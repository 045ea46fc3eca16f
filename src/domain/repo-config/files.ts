import { isUtf8 } from 'node:buffer';
import { hasCode, PullwrightError } from '../../contract/index.js';
import type { ReadBaseFile } from './types.js';

export const WORKFLOW_FILE = '.propr/workflow.yml';
export const SETUP_FILE = '.propr/setup.sh';

const MAX_FILE_BYTES = 128 * 1024;

export function invalidFile(path: string, problem: string, line?: number): PullwrightError {
  return new PullwrightError('invalid_workflow', `Invalid ${path}: ${line ? `line ${line}: ` : ''}${problem}.`);
}

/** The text with Unix line ends and no byte order mark. `refuse` is given what completes "the file …". */
export async function readText(
  read: ReadBaseFile,
  path: string,
  refuse = (problem: string) => invalidFile(path, `the file ${problem}`),
): Promise<string | null> {
  const bytes = await read(path, MAX_FILE_BYTES).catch((error: unknown) => {
    throw hasCode(error, 'too_large') ? refuse('is larger than 128 KiB; shorten it') : error;
  });
  if (bytes === null) return null;
  if (!isUtf8(bytes) || bytes.includes(0)) throw refuse('is not UTF-8 text; save it as UTF-8');
  return new TextDecoder().decode(bytes).replace(/\r+\n?/g, '\n');
}
