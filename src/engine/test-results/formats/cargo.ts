import { MAX_TESTS, SEPARATOR, suiteError, tooLarge } from '../report.js';
import type { AddTest, LineReader, TestResult } from '../types.js';

const STATUS: Record<string, TestResult['status']> = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' };
/** Starts the line with which `assets/reporters/cargo.cjs` names each test program's file, or `-`. */
const FILES = 'test files:\t';
const MAX_PRINTED_LENGTH = 1000;
const ENDED_EARLY = 'A Rust test program did not run to its end';

/** What `cargo test` prints. Results count only before the part that shows the tests' captured output. */
export function cargoReader(add: AddTest): LineReader {
  let part: 'outside' | 'results' | 'details' = 'outside';
  /** With one thread and `--nocapture`, a test's output comes between its name and its result. */
  let running: string | null = null;
  const results: { name: string; status: TestResult['status']; program: number }[] = [];
  let programs = 0;
  let files: string[] = [];
  return {
    read(line) {
      if (line.startsWith(FILES)) {
        files = line.slice(FILES.length).split('\t');
      } else if (part === 'outside') {
        const crate = /^error: could not compile `([^`]+)`/.exec(line)?.[1];
        if (crate) add(suiteError(`${crate} does not compile`));
        if (!/^running \d+ tests?$/.test(line)) return;
        part = 'results';
        programs++;
      } else if (line.startsWith('test result: ')) {
        part = 'outside';
        running = null;
      } else if (line === 'failures:' || line === 'successes:') {
        part = 'details';
      } else if (part === 'results') {
        const end = line.startsWith('test ') ? line.indexOf(' ... ') : -1;
        if (end > 0) running = line.slice('test '.length, Math.min(end, MAX_PRINTED_LENGTH));
        const word = /^(ok|FAILED|ignored)($|, | <)/.exec(end > 0 ? line.slice(end + ' ... '.length) : line)?.[1];
        const status = word && STATUS[word];
        if (!running || !status) return;
        if (results.length >= MAX_TESTS) throw tooLarge(`more than ${MAX_TESTS} tests`);
        // A copy: a slice would keep its whole chunk in memory.
        const name = Buffer.from(nameOf(running)).toString();
        results.push({ name, status, program: programs - 1 });
        running = null;
      }
    },
    end() {
      // A program with a harness of its own prints no list, and leaves the files unknown.
      const isMatched = programs >= files.length;
      for (const { name, status, program } of results) {
        const file = isMatched ? files[program] : undefined;
        add({ name, status, file: file && file !== '-' ? file : null });
      }
      if (part !== 'outside') add(suiteError(ENDED_EARLY));
    },
  };
}

/** A documentation test is printed as `src/lib.rs - add (line 5)`, and its line moves with any edit above it. */
function nameOf(printed: string): string {
  const [, item] = /^\S+ - (.*)\(line \d+\)/.exec(printed) ?? [];
  const path = item === undefined ? printed.replace(/ - should panic$/, '') : `doc tests::${item.trim() || 'crate'}`;
  return path.replaceAll('::', SEPARATOR);
}
