export interface TestResult {
  /** With its suites, and without its file. The same on every run of the same test; it need not be unique. */
  name: string;
  /** From the repository's root, where the runner tells. */
  file: string | null;
  status: 'passed' | 'failed' | 'skipped';
  /** It stands for a whole file or package that did not load, compile or run to its end. */
  isSuiteError?: boolean;
}

/** Where a reader puts what it finds. Throws `too_large` past the limit. */
export type AddTest = (test: TestResult) => void;

/** Reads one format from lines of text. `end` is called once, after the last. */
export interface LineReader {
  read(line: string): void;
  end?(): void | Promise<void>;
}

export interface CheckTests {
  /** Null when nothing was learned of single tests; empty when a runner said that it ran none. */
  tests: TestResult[] | null;
  /** A sentence for each report that is too large or malformed. None of its tests is in `tests`. */
  reportProblems: string[];
}
