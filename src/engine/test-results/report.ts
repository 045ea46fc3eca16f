import { posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { PullwrightError, SANDBOX_WORKSPACE } from '../../contract/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { AddTest, TestResult } from './types.js';

export const MAX_TESTS = 100_000;
const MAX_NAME_LENGTH = 500;

/** Stands between a suite's name and what is in it. */
export const SEPARATOR = ' > ';

// The messages complete "<report> …".
export const tooLarge = (what: string) => new PullwrightError('too_large', `is too large: it has ${what}`);
export const malformed = (why: string) => new PullwrightError('invalid_input', `is malformed: ${why}`);

export const suiteError = (name: string): TestResult => ({ name, file: null, status: 'failed', isSuiteError: true });

/** The tests of one source, with names that are safe to store and the same on every run. */
export class Report {
  readonly tests: TestResult[] = [];

  constructor(
    /** Starts a sentence. */
    readonly name: string,
    private readonly redactor: Redactor,
  ) {}

  readonly add: AddTest = ({ name, file, status, isSuiteError }) => {
    if (this.tests.length >= MAX_TESTS) throw tooLarge(`more than ${MAX_TESTS} tests`);
    const path = file && fromRoot(file);
    this.tests.push({
      name: this.clean(name, withoutVaryingParts) || '(unnamed)',
      file: path ? this.clean(path) : null,
      status,
      ...(isSuiteError && { isSuiteError }),
    });
  };

  private clean(text: string, change = (same: string) => same): string {
    // Colour codes can stand inside a secret, and a secret can hold a line break.
    const plain = this.redactor.redact(stripVTControlCharacters(text)).replace(/\p{Cc}+/gu, ' ');
    const short = change(plain.slice(0, 4 * MAX_NAME_LENGTH))
      .trim()
      .slice(0, MAX_NAME_LENGTH);
    // A copy: a slice would keep the whole chunk of the report in memory.
    return Buffer.from(short).toString();
  }
}

function fromRoot(file: string): string | null {
  const path = posix.relative(SANDBOX_WORKSPACE, posix.resolve(SANDBOX_WORKSPACE, file));
  return path === '..' || path.startsWith('../') ? null : path;
}

/** Temporary folders, and the addresses by which Java and Python print an object. */
function withoutVaryingParts(name: string): string {
  return name
    .replaceAll(`${SANDBOX_WORKSPACE}/`, '')
    .replace(/\/tmp\/[\w.-]{6,}/g, '/tmp/…')
    .replace(/(?<=[\w;])@[\da-f]{6,8}(?![\w.])/g, '@…')
    .replace(/ at 0x[\da-f]{6,}/g, ' at 0x…');
}

/** node:test's own TAP and JUnit reporters show a file that ran no test as a test that passed. */
export function isEmptyNodeFile({ name, status }: TestResult): boolean {
  return status === 'passed' && /^\S+\.[cm]?[jt]s$/.test(name);
}
